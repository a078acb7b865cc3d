package setup

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"payrecon/internal/strictyaml"
)

//go:embed presets/*.yaml
var presetFiles embed.FS

// preset knows one platform. In its SQL, {name} stands for a table with this shop's schema and prefix.
type preset struct {
	Name      string   `yaml:"name"`
	Databases []string `yaml:"databases"`
	// Table holds the orders, and Tables are all that must exist, each with some of its columns.
	Table  string              `yaml:"table"`
	Tables map[string][]string `yaml:"tables"`
	// When, if it names a table, is a condition that one of its rows must meet. The user may have no right to that table.
	When struct {
		Table string `yaml:"table"`
		Has   string `yaml:"has"`
	} `yaml:"when"`

	About    string            `yaml:"about"`
	Query    string            `yaml:"query"`
	Statuses map[string]string `yaml:"statuses"`
	// SeenStatuses, if set, returns the statuses of some recent orders, for a platform whose plugins add their own.
	SeenStatuses string `yaml:"seen_statuses"`
	OrderID      string `yaml:"order_id"`
	Linking      string `yaml:"linking"`
	// WebhookPath is where the platform takes Stripe's webhooks.
	WebhookPath string `yaml:"webhook_path"`
	// WordPress marks a platform whose settings are in the table When.Table.
	WordPress bool `yaml:"wordpress"`
}

func readPresets() (presets []preset, err error) {
	paths, _ := fs.Glob(presetFiles, "presets/*.yaml") // the pattern is valid
	for _, path := range paths {
		data, _ := presetFiles.ReadFile(path) // embedded
		root, err := strictyaml.Parse(path, data, nil)
		if err != nil {
			return nil, err
		}
		var p preset
		if err := root.Decode(&p); err != nil {
			return nil, err
		}
		presets = append(presets, p)
	}
	return presets, nil
}

// presetMatch is a preset that fits some tables.
type presetMatch struct {
	preset
	orders *table
	// settings is the table that the preset's condition reads.
	settings *table
	sql      *strings.Replacer
	// conditionErr is why the preset's condition could not be checked.
	conditionErr error
}

// recognise returns nil if no preset fits.
func (s *schema) recognise(ctx context.Context, options Options) (*Draft, error) {
	shops, err := s.matchPresets(ctx, options.Table)
	if len(shops) == 0 {
		return nil, err
	}
	chosen := 0
	if len(shops) > 1 {
		var names []string
		for _, shop := range shops {
			names = append(names, shop.orders.String())
		}
		chosen = options.choose("The database holds several shops. Which table has the orders?", names)
		if chosen < 0 {
			return nil, needsChoice("the database holds several shops; choose one with --table, from %s", quoteAll(names))
		}
	}
	shop := shops[chosen]
	d := &Draft{
		Platform: shop.Name, Table: shop.orders.String(), About: shop.About, Query: shop.sql.Replace(shop.Query),
		OrderID: shop.OrderID, Linking: shop.Linking, WebhookPath: shop.WebhookPath,
	}
	if shop.WordPress {
		d.WordPress = s.readWordPress(ctx, shop.settings)
	}
	if shop.conditionErr != nil {
		d.doubt("orders.query", "could not confirm that the orders are in %q (%v); if they are not, run init again with --table", d.Table, shop.conditionErr)
	}
	if len(shops) > 1 {
		d.doubt("providers.stripe.order_id", "if the other shops of this database use the same Stripe account, set `only` to tell their payments apart")
	}
	for _, word := range slices.Sorted(maps.Keys(shop.Statuses)) {
		d.Statuses = append(d.Statuses, Status{Word: word, Meaning: shop.Statuses[word]})
	}
	var seen []string
	if shop.SeenStatuses != "" {
		rows, err := s.rows(ctx, shop.sql.Replace(shop.SeenStatuses))
		if err != nil {
			return nil, fmt.Errorf("read the statuses in %q: %w", d.Table, err)
		}
		for _, row := range rows {
			seen = append(seen, row[0].String)
		}
	}
	d.mapStatuses(seen, options)
	return d, nil
}

// matchPresets returns the first preset that fits each schema and table prefix. If the user named the table, the preset's condition is not
// checked.
func (s *schema) matchPresets(ctx context.Context, named string) (matchPresets []presetMatch, err error) {
	presets, err := readPresets()
	if err != nil {
		return nil, err
	}
	byName, taken := map[[2]string]*table{}, map[[2]string]bool{}
	for _, t := range s.tables {
		byName[[2]string{t.schema, t.name}] = t
	}
	for _, p := range presets {
		for _, t := range s.tables {
			prefix, isOrders := strings.CutSuffix(t.name, p.Table)
			if !isOrders || named != "" && named != t.String() || taken[[2]string{t.schema, prefix}] {
				continue
			}
			shop := presetMatch{preset: p, orders: t, settings: &table{schema: t.schema, name: prefix + p.When.Table}}
			shop.sql = s.fit(&p, func(name string) *table { return byName[[2]string{t.schema, prefix + name}] })
			if shop.sql == nil {
				continue
			}
			if p.When.Table != "" && named == "" {
				rows, err := s.rows(ctx, "SELECT 1 FROM "+s.from(shop.settings)+" WHERE "+p.When.Has)
				shop.conditionErr = err
				if err == nil && len(rows) == 0 {
					continue
				}
			}
			matchPresets = append(matchPresets, shop)
			taken[[2]string{t.schema, prefix}] = true
		}
	}
	return matchPresets, nil
}

// fit returns a replacer that puts the real table names into a preset's SQL, or nil if a table or a column is absent.
func (s *schema) fit(p *preset, find func(name string) *table) *strings.Replacer {
	if !slices.Contains(p.Databases, string(s.db.Dialect)) {
		return nil
	}
	var pairs []string
	for name, columns := range p.Tables {
		t := find(name)
		if t == nil || slices.ContainsFunc(columns, func(c string) bool { return !t.has(c) }) {
			return nil
		}
		pairs = append(pairs, "{"+name+"}", s.from(t))
	}
	return strings.NewReplacer(pairs...)
}
