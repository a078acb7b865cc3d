package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"

	"payrecon/internal/config"
	"payrecon/sources"
	"payrecon/sources/stripe"
)

func TestConfigurationsInTheManifestsLoad(t *testing.T) {
	names := map[string]bool{}
	for _, manifest := range []string{"config.yaml", "shops.yaml"} {
		text, err := os.ReadFile("../../deploy/kubernetes/" + manifest)
		if err != nil {
			t.Fatal(err)
		}
		var configMap struct{ Data map[string]string }
		if err := yaml.Unmarshal(text, &configMap); err != nil {
			t.Fatal(err)
		}
		for name, content := range configMap.Data {
			path := filepath.Join(t.TempDir(), name)
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			c, err := config.Load(path, func(string) (string, bool) { return "postgres://127.0.0.1/unused", true }, map[string]func() sources.Settings{"stripe": stripe.Defaults})
			if err != nil {
				t.Fatal(err)
			}
			names[c.Name] = true
		}
	}
	if len(names) != 3 {
		t.Errorf("the shops are %v, want three names", names)
	}
}
