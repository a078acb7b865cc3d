package search

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/reconcile"
)

// Charge is a line of a customer's bank statement. What can be read in two ways, such as 1.200 or 03/04/2026, has both.
type Charge struct {
	Price
	Days []time.Time // each a midnight
}

type Price struct {
	Amounts  []reconcile.Amount
	Currency reconcile.Currency // blank for any
}

func (p Price) Is(c reconcile.Currency, a reconcile.Amount) bool {
	return slices.Contains(p.Amounts, a) && (p.Currency == "" || p.Currency == c)
}

// Windows hold each date with a day on either side: the customer's bank may be in another zone, or book late.
func (c *Charge) Windows() (windows []reconcile.Window) {
	for _, day := range c.Days {
		windows = append(windows, reconcile.Window{From: day.AddDate(0, 0, -1), To: day.AddDate(0, 0, 2)})
	}
	return windows
}

func (c *Charge) String() string {
	var amounts, days []string
	for _, a := range c.Amounts {
		text := a.Format(2)
		if c.Currency != "" {
			text = reconcile.Money{Currency: c.Currency, Amount: a}.String()
		}
		amounts = append(amounts, text)
	}
	for _, day := range c.Days {
		days = append(days, day.Format("2 Jan 2006"))
	}
	return strings.Join(amounts, " or ") + " within a day of " + strings.Join(days, " or ")
}

func parseCharge(text string, now time.Time) *Charge {
	days, rest := cutDate(text, now)
	price := parsePrice(rest)
	if len(days) == 0 || len(price.Amounts) == 0 {
		return nil
	}
	return &Charge{price, days}
}

const (
	dayPattern   = `(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?`
	monthPattern = `(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?`
)

// dateForms are tried in order. Only with slashes or dashes do some countries write the month first.
var dateForms = []struct {
	*regexp.Regexp
	eitherOrder bool
}{
	{dateForm(`(?P<year>20\d\d)[-/.](?P<month>\d{1,2})[-/.](?P<day>\d{1,2})`), false},
	{dateForm(`(?P<day>\d{1,2})\.(?P<month>\d{1,2})\.(?P<year>(?:20)?\d\d)`), false},
	{dateForm(`(?P<day>\d{1,2})[-/](?P<month>\d{1,2})[-/](?P<year>(?:20)?\d\d)`), true},
	{dateForm(dayPattern + `[ -]?` + monthPattern + `,?[ -]?(?P<year>20\d\d)`), false},
	{dateForm(monthPattern + ` ` + dayPattern + `,? (?P<year>20\d\d)`), false},
	{dateForm(dayPattern + ` ?` + monthPattern), false},
	{dateForm(monthPattern + ` ` + dayPattern), false},
	{dateForm(`(?P<word>today|yesterday)`), false},
}

func dateForm(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^| )` + pattern + `[.,]?(?: |$)`)
}

// cutDate returns the days that the text's date may mean, and the text without it.
func cutDate(text string, now time.Time) (days []time.Time, rest string) {
	for _, form := range dateForms {
		found := form.FindStringSubmatch(text)
		if found == nil {
			continue
		}
		part := func(name string) string {
			if i := form.SubexpIndex(name); i >= 0 {
				return strings.ToLower(found[i])
			}
			return ""
		}
		rest = strings.Replace(text, found[0], " ", 1)
		if word := part("word"); word != "" {
			day := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
			if word == "yesterday" {
				day = day.AddDate(0, 0, -1)
			}
			return []time.Time{day}, rest
		}
		day, month := number(part("day")), number(part("month"))
		days = dateOf(part("year"), month, day, now)
		if form.eitherOrder && day != month {
			days = append(days, dateOf(part("year"), day, month, now)...)
		}
		return days, rest
	}
	return nil, text
}

// number reads digits, or a month's name.
func number(text string) int {
	if month, err := time.Parse("Jan", text[:min(3, len(text))]); err == nil {
		return int(month.Month())
	}
	n, _ := strconv.Atoi(text) // the patterns allow only digits
	return n
}

// dateOf is empty for a date that no calendar has. Without a year it is the latest such day up to tomorrow.
func dateOf(year string, month, day int, now time.Time) []time.Time {
	in := func(year int) time.Time { return time.Date(year, time.Month(month), day, 0, 0, 0, 0, now.Location()) }
	date := in(now.Year())
	if year != "" {
		date = in(2000 + number(year)%100)
	} else if date.After(now.AddDate(0, 0, 1)) {
		date = in(now.Year() - 1)
	}
	if int(date.Month()) != month || date.Day() != day {
		return nil
	}
	return []time.Time{date}
}

var (
	pricePattern = regexp.MustCompile(`^(?:on )?([A-Za-z]{3,5}|[€$£¥])? ?[-−]?[€$£¥]?(\d(?:[\d.,' ]*\d)?) ?([A-Za-z]{3,5}|[€$£¥]|zł)?,?(?: on)?$`)
	withPoint    = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}([,' ]\d{3})+)(\.\d+)?$`)
	withComma    = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?$`)
	// The other signs each stand for several currencies.
	signs = map[string]reconcile.Currency{"€": "EUR", "zł": "PLN", "$": "", "£": "", "¥": ""}
)

// parsePrice has no amounts unless the text is one amount, with at most a currency beside it.
func parsePrice(text string) (p Price) {
	parts := pricePattern.FindStringSubmatch(strings.Join(strings.Fields(text), " "))
	if parts == nil {
		return Price{}
	}
	for _, word := range []string{parts[1], parts[3]} {
		if currency, err := reconcile.ParseCurrency(word); err == nil {
			p.Currency = currency
		} else if currency, isSign := signs[word]; word != "" && !isSign {
			return Price{}
		} else if p.Currency == "" {
			p.Currency = currency
		}
	}
	var readings []string
	if digits := parts[2]; withPoint.MatchString(digits) {
		readings = append(readings, strings.NewReplacer(",", "", "'", "", " ", "").Replace(digits))
	}
	if digits := parts[2]; withComma.MatchString(digits) {
		readings = append(readings, strings.NewReplacer(".", "", "'", "", " ", "", ",", ".").Replace(digits))
	}
	for _, reading := range slices.Compact(readings) {
		if amount, err := reconcile.ParseAmount(reading); err == nil {
			p.Amounts = append(p.Amounts, amount)
		}
	}
	return p
}
