package rules

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"payrecon/internal/strictyaml"
	"payrecon/reconcile"
)

const maxRows = 1000

//go:embed default.yaml
var defaultFile []byte

var actions = []reconcile.Action{reconcile.AutoFix, reconcile.Review, reconcile.Ignore}

// Load puts the rows of the file at path before the default table's. A blank path gives the default alone.
// Providers are the configured names, which are all that a row may ask for.
func Load(path string, providers []string) (*Table, error) {
	root, err := strictyaml.Parse("default.yaml", defaultFile, nil)
	if err != nil {
		return nil, err
	}
	defaults, err := readRules(root, nil, nil, func(int) string { return DefaultOrigin })
	if err != nil {
		return nil, err
	}
	if path == "" {
		return newTable(nil, defaults), nil
	}
	root, err = strictyaml.ReadFile(path, nil)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; create it, or remove `rules` from the configuration to use the default table", path, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	own, err := readRules(root, providers, defaults, func(line int) string { return fmt.Sprintf("%s:%d", filepath.Base(path), line) })
	if err != nil {
		return nil, err
	}
	return newTable(own, defaults), nil
}

func readRules(list strictyaml.Node, providers []string, defaults []*rule, origin func(line int) string) ([]*rule, error) {
	if !list.IsList() {
		if name := list.At("name"); !name.Blank() {
			return nil, name.Errorf("the file is a list of rules; start each with `- name:`")
		}
		var file struct {
			Rules strictyaml.Node `yaml:"rules"`
		}
		if err := list.Decode(&file); err != nil {
			return nil, err
		}
		list = file.Rules
	}
	items := list.Items()
	if len(items) > maxRows {
		return nil, list.Errorf("more than %d rules; join similar ones by giving a condition a list of values", maxRows)
	}
	origins := map[string]string{}
	for _, r := range defaults {
		origins[r.Name] = "the default table"
	}
	var rules []*rule
	for i, item := range items {
		item = item.Named(label(item, i))
		s, err := readSpec(item, providers)
		if err != nil {
			return nil, err
		}
		r := compile(s, origin(item.Line))
		if first, taken := origins[r.Name]; taken {
			return nil, item.Errorf("the name is already used in %s; give each rule its own", first)
		}
		if names := r.shadowedBy(rules); names != nil {
			return nil, item.Errorf("can never match: %s comes first and takes all its findings; move this rule up, or remove it", either(names))
		}
		rules = append(rules, r)
		origins[r.Name] = r.origin
	}
	return rules, nil
}

func label(item strictyaml.Node, index int) string {
	var name string
	if item.At("name").Decode(&name) != nil || name == "" {
		return fmt.Sprintf("rule %d", index+1)
	}
	return fmt.Sprintf("rule %q", name)
}

func readSpec(item strictyaml.Node, providers []string) (spec, error) {
	var s spec
	if err := item.Decode(&s); err != nil {
		return s, err
	}
	for _, check := range []func(strictyaml.Node) error{
		s.checkWords, func(item strictyaml.Node) error { return s.checkChoices(item, providers) }, s.checkSafe, s.checkPossible,
	} {
		if err := check(item); err != nil {
			return s, err
		}
	}
	return s, nil
}

// checkWords checks the free text, and brings it to the letter case that findings have.
func (s *spec) checkWords(item strictyaml.Node) error {
	if strings.TrimSpace(s.Name) == "" || strings.ContainsFunc(s.Name, unicode.IsControl) {
		return item.At("name").Errorf("give the rule a name, on one line; reports show it")
	}
	for _, list := range []struct {
		key   string
		words []string
	}{{"method", s.Method}, {"teams", s.Teams}} {
		for i, word := range list.words {
			list.words[i] = strings.ToLower(strings.TrimSpace(word))
			if list.words[i] == "" ||
				strings.Contains(word, ",") || strings.ContainsFunc(word, unicode.IsControl) {
				return item.At(list.key).Errorf("%q is not one name; write several as a list: [first, second]", word)
			}
		}
	}
	for i, code := range s.Currency {
		var err error
		if s.Currency[i], err = reconcile.ParseCurrency(string(code)); err != nil {
			return item.At("currency").Errorf("%q is %w; write it like EUR, or [EUR, USD]", code, err)
		}
	}
	return nil
}

func (s *spec) checkChoices(item strictyaml.Node, providers []string) error {
	if s.Action == "" {
		return item.At("action").Errorf("missing; say what to do: %s", either(actions))
	}
	if err := among(item.At("kind"), "a kind of finding", reconcile.Kinds, s.Kind...); err != nil {
		return err
	}
	if err := among(item.At("provider"), "a configured provider", providers, s.Provider...); err != nil {
		return err
	}
	if err := among(item.At("action"), "an action", actions, s.Action); err != nil || s.Severity == "" {
		return err
	}
	return among(item.At("severity"), "a severity", reconcile.Severities, s.Severity)
}

func among[S ~string](place strictyaml.Node, what string, choices []S, values ...S) error {
	for _, value := range values {
		if !slices.Contains(choices, value) {
			return place.Errorf("%q is not %s; %s", value, what, strictyaml.Suggest(value, choices))
		}
	}
	return nil
}

func (s *spec) checkSafe(item strictyaml.Node) error {
	if s.Action == reconcile.AutoFix {
		fixable := either(slices.DeleteFunc(slices.Clone(reconcile.Kinds), func(k reconcile.Kind) bool { return !k.Fixable() }))
		if s.Kind == nil {
			return item.At("action").Errorf("auto_fix is unsafe without a kind; add `kind: %s`", reconcile.MissedCompletion)
		}
		for _, kind := range s.Kind {
			if !kind.Fixable() {
				return item.At("action").Errorf("auto_fix is unsafe for %s: only %s is repaired by telling the shop again; use review", kind, fixable)
			}
		}
	}
	if s.Action == reconcile.Ignore && s.Kind == nil && s.covers(&spec{}) {
		return item.At("action").Errorf("ignore without a condition would hide every finding; add a kind")
	}
	if s.limitsMoney() && len(s.Currency) > 1 && slices.ContainsFunc(s.Currency, coin) {
		return item.At("currency").Errorf("one limit cannot suit both a coin and another currency; give each coin its own rule")
	}
	return nil
}

func (s *spec) checkPossible(item strictyaml.Node) error {
	if s.MaxAge != nil && s.MinAge >= *s.MaxAge {
		return item.At("max_age").Errorf("can never match; make max_age longer than min_age (0 if not given)")
	}
	for _, kind := range s.Kind {
		if key, why := s.impossibleFor(kind); key != "" {
			return item.At(key).Errorf("can never match %s: %s; change or remove %s", kind, why, key)
		}
	}
	return nil
}
