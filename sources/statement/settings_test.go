package statement

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"payrecon/sources"
)

func TestBadSettingsAreNamed(t *testing.T) {
	for config, want := range map[string]string{
		"":                                                    "path",
		"path: '[a'":                                          "path",
		"path: a\nlayout: bank":                               "layout",
		"path: a\ndate_order: us":                             "date_order",
		"path: a\ndecimal_mark: ','":                          "decimal_mark",
		"path: a\namount_unit: cents":                         "amount_unit",
		"path: a\nzones: {MT: Mars/Olympus}":                  "zones.MT",
		"path: a\ntimezone: Mars/Olympus":                     "timezone",
		"path: a\nencoding: klingon":                          "encoding",
		"path: a\ncurrency: EURO":                             "currency",
		"path: a\ncolumns: {total: Sum}":                      "columns.total",
		"path: a\ncolumns: {amount: ''}":                      "columns.amount",
		"path: a\nlayout: mollie\ntypes: {a: skip}":           "types",
		"path: a\nperiod: {from: March}":                      "period.from",
		"path: a\nperiod: {from: 2026-03-02, to: 2026-03-01}": "period.to",
	} {
		_, err := decode(t, config).Open(sources.Env{})
		if bad := new(sources.SettingError); !errors.As(err, &bad) || bad.Setting != want {
			t.Errorf("%q: got %v, want an error for %s", config, err, want)
		}
	}
}

func TestPaths(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "shop [live]")
	check(t, os.MkdirAll(filepath.Join(dir, "2026", "old.csv"), 0o700))
	for name, content := range map[string]string{"march [1].csv": clean, "~$march.csv": "lock", ".hidden.csv": "x"} {
		check(t, os.WriteFile(filepath.Join(dir, "2026", name), []byte(content), 0o600))
	}
	read := func(path string) string {
		rows := 0
		p, err := decode(t, "path: '"+path+"'").Open(sources.Env{Dir: dir, Progress: func(n int) { rows += n }})
		check(t, err)
		got := reading(t, p)
		if got == cleanRead && rows != 2 {
			t.Errorf("progress counted %d rows", rows)
		}
		return got
	}
	for _, path := range []string{"2026/*.csv", "*/*.csv", "../*/2026/*", "2026/march [1].csv", dir + "/2026/march [1].csv"} {
		equal(t, read(path), cleanRead)
	}
	refused(t, read("2027/*.csv"), `no file matches "*.csv"`, "2027")
}
