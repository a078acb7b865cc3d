package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"payrecon/internal/config/schema"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeadyen"
)

const referencePath, schemaPath = "../../docs/configuration.md", "../../docs/payrecon.schema.json"

var writeSchema = flag.Bool("write-schema", false, "write docs/payrecon.schema.json")

func TestSchemaIsCurrent(t *testing.T) {
	generated, err := schema.Generate(string(must(os.ReadFile(referencePath))), providerTypes)
	if err != nil {
		t.Fatalf("docs/configuration.md and the settings differ:\n%v", err)
	}
	if *writeSchema {
		if err := os.WriteFile(schemaPath, generated, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(must(os.ReadFile(schemaPath)), generated) {
		t.Error("docs/payrecon.schema.json is out of date; run: make schema")
	}
}

func TestSchemaNoticesAWrongReference(t *testing.T) {
	t.Parallel()
	wrong := strings.NewReplacer("| `renewal_event` |", "| `renewal` |", "| `settle` | `15m` |", "| `settle` | `5m` |")
	_, err := schema.Generate(wrong.Replace(string(must(os.ReadFile(referencePath)))), providerTypes)
	contains(t, fmt.Sprint(err), "stripe.renewal_event is not documented", "stripe.renewal is not a setting", `settle defaults to "15m"`)
}

type mapping = map[string]any

// example is a configuration, or a part of one that needs the rest.
type example struct{ origin, text string }

var fencedYAML = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")

func examples(t *testing.T) (found []example) {
	t.Helper()
	visit := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case filepath.Ext(path) == ".md":
			for _, block := range fencedYAML.FindAllSubmatch(must(os.ReadFile(path)), -1) {
				found = append(found, example{entry.Name(), string(block[1])})
			}
		case filepath.Ext(path) == ".yaml":
			var configMap struct{ Data map[string]string }
			err = yaml.Unmarshal(must(os.ReadFile(path)), &configMap)
			for name, text := range configMap.Data {
				found = append(found, example{entry.Name() + " " + name, text})
			}
		}
		return err
	}
	for _, folder := range []string{"../../docs", "../../deploy"} {
		if err := filepath.WalkDir(folder, visit); err != nil {
			t.Fatal(err)
		}
	}
	return found
}

// completed puts a part into a least configuration. A rule table is returned beside one that names it,
// and that has the bank of docs/bank.md.
func completed(text string) (whole mapping, ruleTable string) {
	least := `
orders: {database: "${SHOP_URL}", query: SELECT 1}
providers:
  stripe: {type: stripe, api_key: "${KEY}", webhook: {url: "https://shop.example/stripe", secret: "${SECRET}"}}`
	decode := func(text string) (value any) {
		var parsed any
		if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
			panic(err)
		}
		if err := json.Unmarshal(must(json.Marshal(withTextKeys(parsed))), &value); err != nil {
			panic(err)
		}
		return value
	}
	whole = decode(least).(mapping)
	provider := whole["providers"].(mapping)["stripe"].(mapping)
	part, isMapping := decode(text).(mapping)
	_, listsRules := part["rules"].([]any)
	switch {
	case !isMapping || listsRules:
		whole["rules"] = "rules.yaml"
		whole["providers"].(mapping)["mbank"] = mapping{"type": "bank", "path": "*.xml"}
		return whole, text
	case part["layout"] != nil:
		part["type"], part["path"] = "statement", "*.csv"
		whole["providers"] = mapping{"files": part}
	case part["fix"] != nil || part["webhook"] != nil:
		maps.Copy(provider, part)
	default:
		maps.Copy(whole, part)
	}
	return whole, ""
}

// exampleEnv has a value of the right shape for any variable. Nothing connects to one.
func exampleEnv(name string) (string, bool) {
	for _, c := range [][2]string{
		{"HEARTBEAT", "http://127.0.0.1/beat"}, {"SLACK_WEBHOOK", "http://127.0.0.1/slack"}, {"URL", "postgres://127.0.0.1/unused"},
		{"SLACK_APP_TOKEN", "xapp-example"}, {"QVARD", "qvard_sk_example"}, {"HMAC", fakeadyen.HMACKey},
		{"HOOK_SECRET", sandbox.HookSecret}, {"EVENTS_SECRET", sandbox.HookSecret},
	} {
		if strings.Contains(name, c[0]) {
			return c[1], true
		}
	}
	if name == "KUBERNETES_SERVICE_HOST" {
		return "", false
	}
	return "example", true
}

func publishedSchema(t *testing.T) *jsonschema.Resolved {
	t.Helper()
	var s jsonschema.Schema
	if err := json.Unmarshal(must(os.ReadFile(schemaPath)), &s); err != nil {
		t.Fatal(err)
	}
	return must(s.Resolve(nil))
}

// opens builds every part, which checks every setting and does no I/O.
func opens(t *testing.T, whole mapping, ruleTable string) error {
	t.Helper()
	dir := t.TempDir()
	a := app{stderr: io.Discard, lookupEnv: exampleEnv, now: time.Now, configPath: filepath.Join(dir, "payrecon.yaml")}
	for path, text := range map[string][]byte{a.configPath: must(json.Marshal(whole)), filepath.Join(dir, "rules.yaml"): []byte(ruleTable)} {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, table, err := a.loadConfig()
	if err != nil {
		return err
	}
	return a.withParts(c, table, func(*job) error { return nil })
}

func TestEveryExampleValidatesAndLoads(t *testing.T) {
	t.Parallel()
	published, all := publishedSchema(t), examples(t)
	for _, e := range all {
		whole, ruleTable := completed(e.text)
		if err := published.Validate(whole); err != nil {
			t.Errorf("%s does not validate: %v\n%s", e.origin, err, e.text)
		}
		if err := opens(t, whole, ruleTable); err != nil {
			t.Errorf("%s does not load: %v\n%s", e.origin, err, e.text)
		}
	}
	contains(t, fmt.Sprint(all), "qvard.md", "shops.yaml")
}

func TestSchemaRefusesWhatPayreconRefuses(t *testing.T) {
	t.Parallel()
	published := publishedSchema(t)
	for _, text := range []string{
		"setle: 5m", "settle: 5", "settle: soon", "fixes: {max_per_run: many}", "providers: {}", "orders: {query: SELECT 1}",
		"orders: {database: \"sqlite:x\", query: SELECT 1, statuses: {paid: done}}",
		"providers: {a: {api_key: x}}", "providers: {a: {type: square}}", "providers: {a: {type: stripe}}",
		"providers: {a: {type: stripe, api_key: x, client_id: y}}", "fix: {via: email}", "schedules: {a: {report: full}}",
	} {
		whole, _ := completed(text)
		if published.Validate(whole) == nil || opens(t, whole, "") == nil {
			t.Errorf("%q is not refused by both", text)
		}
	}
}

// withTextKeys spells YAML's numbers and booleans as text where they are keys, as JSON needs.
func withTextKeys(value any) any {
	switch value := value.(type) {
	case map[any]any:
		spelt := mapping{}
		for key, item := range value {
			spelt[fmt.Sprint(key)] = withTextKeys(item)
		}
		return spelt
	case mapping:
		for key, item := range value {
			value[key] = withTextKeys(item)
		}
	}
	return value
}
