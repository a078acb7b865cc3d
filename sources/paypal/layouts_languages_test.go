package paypal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

// The names of the types are made up, so the rows alone must show what they are.
func TestEveryLanguageIsRecognizedAndItsRowsSpeakForThemselves(t *testing.T) {
	t.Parallel()
	const rows = `
14/03/2026;10:00:00;Europe/Paris;Sale;EUR;40,00;-1,50;SALE1;1001;
14/03/2026;11:00:00;Europe/Paris;Sale;EUR;10,00;-0,60;SALE2;1002;AUTHORIZATION
15/03/2026;10:00:00;Europe/Paris;Sale;EUR;-25,00;0,00;BOUGHT;F-77;B-AGREEMENT
15/03/2026;10:00:00;Europe/Paris;Top-up;EUR;25,00;0,00;CARD;F-77;BOUGHT
16/03/2026;10:00:00;Europe/Paris;Top-up;EUR;5,00;0,00;CARD2;;
17/03/2026;10:00:00;Europe/Paris;Withdrawal;EUR;-30,00;0,00;OUT;;
`
	const want = `SALE1 1001 40 09:00; SALE2 1002 10 10:00; type "Top-up" (2 rows, EUR 30.00 in all)`
	for _, header := range []string{
		"Date;Heure;Fuseau horaire;Description;Devise;Brut;Frais;N° de transaction;Numéro de facture;Nº de transaction de référence",
		"Fecha;Hora;Zona horaria;Descripción;Divisa;Bruto ;Comisión ;Id. de transacción;Id. de factura;Id. de referencia de trans.",
		"Data;Ora;Fuso orario;Descrizione;Valuta;Lordo ;Tariffa ;Codice transazione;N. fattura pro-forma;Codice transazione di riferimento",
		"Data;Horário;Fuso horário;Descrição;Moeda;Bruto ;Tarifa ;ID da transação;ID da fatura;ID de referência da transação",
		"Datum;Tijd;Tijdzone;Omschrijving;Valuta;Bruto;Kosten;Transactiereferentie;Factuurreferentie;Reference Txn ID",
		"Data;Godzina;Strefa czasowa;Opis;Waluta;Brutto;Opłata;Numer transakcji;Numer faktury;Pomocniczy numer transakcji",
	} {
		path := filepath.Join(t.TempDir(), "statement.csv")
		if err := os.WriteFile(path, []byte(header+rows), 0o600); err != nil {
			t.Fatal(err)
		}
		provider, err := (&statement.Settings{Path: path}).Open(sources.Env{})
		if err != nil {
			t.Fatal(err)
		}
		listing, err := provider.List(t.Context(), reconcile.ListRequest{Resume: true})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for p := range listing.Payments[0].All {
			if cause, _, invalid := strings.Cut(p.Invalid, ":"); invalid {
				got = append(got, cause)
			} else {
				got = append(got, fmt.Sprint(p.ID, " ", p.OrderRef, " ", p.Net(), " ", p.CreatedAt.Format("15:04")))
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q", header, got)
		}
	}
}

func TestAnotherLanguageIsReadOnceItsColumnsAreMapped(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "statement.csv")
	const content = "Päivä;Kuvaus;Valuutta;Summa;Tunnus;Lasku;Viite\n14.03.2026;Maksu;EUR;40,00;SALE;1001;\n15.03.2026;Maksu;EUR;-5,00;BOUGHT;F-7;\n"
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	list := func(columns map[string]string) (reconcile.Listing, error) {
		provider, err := (&statement.Settings{Path: path, Layout: "paypal", Options: statement.Options{Columns: columns}}).Open(sources.Env{})
		if err != nil {
			t.Fatal(err)
		}
		return provider.List(t.Context(), reconcile.ListRequest{Resume: true})
	}
	const remedy = "set columns.payment_id, columns.parent_id, columns.type, columns.amount, columns.currency (or a fixed currency), columns.created_at " +
		"to the file's own header, and columns.order_id, columns.status, columns.time, columns.zone if it has them"
	if _, err := list(nil); err == nil || !strings.HasSuffix(err.Error(), remedy) {
		t.Errorf("got %v", err)
	}
	listing, err := list(map[string]string{
		"payment_id": "Tunnus", "parent_id": "Viite", "type": "Kuvaus", "amount": "Summa", "currency": "Valuutta", "created_at": "Päivä", "order_id": "Lasku",
	})
	if err != nil || listing.Payments[0].Len() != 1 {
		t.Errorf("got %+v and %v, want the one sale", listing, err)
	}
}

func TestARefundWithoutAReferenceMeetsItsSaleByTheInvoice(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "activity.csv")
	const content = "Date,Type,Status,Currency,Gross,Transaction ID,Reference Txn ID,Invoice Number\n" +
		"11/13/2026,Website Payment,Completed,EUR,100,SALE,,1001\n11/14/2026,Payment Refund,Completed,EUR,-30,BACK,,1001\n"
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := readExport(t, path); len(got) != 1 || got[0].Net().String() != "70" {
		t.Errorf("got %+v, want one payment that holds 70", got)
	}
}
