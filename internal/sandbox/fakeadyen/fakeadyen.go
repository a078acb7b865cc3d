// Package fakeadyen is a stateful Adyen merchant account that writes and serves its reports, following Adyen's
// manuals and published reports. It announces no payment, as if every webhook were lost.
package fakeadyen

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	Account = "ShopECOM"
	Key     = "AQEsandboxReportKey7c1e"
	HMACKey = "9A1F5C3E7B2D4680ACE013579BDF2468A1B2C3D4E5F60718293A4B5C6D7E8F90"
	Zone    = "Europe/Amsterdam"

	// A day's report is written this long after its end, and a batch's after its close.
	dailyLag, batchLag = 4 * time.Hour, 2 * time.Hour
	dailyName          = "payments_accounting_report_2006_01_02.csv"
)

// Server is an http.Handler.
type Server struct {
	now  func() time.Time
	zone *time.Location

	mu         sync.Mutex
	references int
	daily      map[string][]byte // rows, by report
	batches    map[string]closedBatch
	unsettled  []settlementRow
	withheld   map[string]bool
	downloads  []string
}

func New(now func() time.Time) *Server {
	zone, err := time.LoadLocation(Zone)
	if err != nil {
		panic(err)
	}
	return &Server{now: now, zone: zone, daily: map[string][]byte{}, batches: map[string]closedBatch{}, withheld: map[string]bool{}}
}

// DailyReport names the Payment accounting report that has the time.
func (s *Server) DailyReport(at time.Time) string { return at.In(s.zone).Format(dailyName) }

func BatchReport(number int) string {
	return fmt.Sprintf("settlement_detail_report_batch_%d.csv", number)
}

// Withhold makes a report absent, or present again.
func (s *Server) Withhold(name string, absent bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.withheld[name] = absent
}

// Report returns nil for one that has not been written.
func (s *Server) Report(name string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.withheld[name] {
		return nil
	}
	if day, err := time.ParseInLocation(dailyName, name, s.zone); err == nil && !s.now().Before(day.AddDate(0, 0, 1).Add(dailyLag)) {
		return slices.Concat([]byte(accountingHeader), s.daily[name])
	}
	if batch, ok := s.batches[name]; ok && !s.now().Before(batch.at.Add(batchLag)) {
		return batch.content
	}
	return nil
}

// TakeDownloads returns the reports that were served since the last call, sorted.
func (s *Server) TakeDownloads() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := slices.Sorted(slices.Values(s.downloads))
	s.downloads = nil
	return taken
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Date", s.now().UTC().Format(http.TimeFormat))
	if r.Header.Get("X-API-Key") != Key {
		http.Error(w, "Unauthorized", http.StatusUnauthorized)
		return
	}
	name, isReport := strings.CutPrefix(r.URL.Path, "/reports/download/MerchantAccount/"+Account+"/")
	content := s.Report(name)
	if !isReport || r.Method != http.MethodGet || content == nil {
		http.NotFound(w, r)
		return
	}
	s.mu.Lock()
	s.downloads = append(s.downloads, name)
	s.mu.Unlock()
	w.Header().Set("Content-Type", "text/csv")
	_, _ = w.Write(content)
}

// stamp is the cells for a date and its zone.
func (s *Server) stamp(at time.Time) (date, zone string) {
	at = at.In(s.zone)
	return at.Format(time.DateTime), at.Format("MST")
}

func appendRow(to []byte, cells ...string) []byte {
	buffer := bytes.NewBuffer(to)
	w := csv.NewWriter(buffer)
	_ = w.Write(cells) // a buffer takes everything
	w.Flush()
	return buffer.Bytes()
}
