package config

import (
	"maps"
	"slices"
	"strings"

	"payrecon/internal/strictyaml"
	"payrecon/sources"
)

// Provider is one entry under `providers:`.
type Provider struct {
	Name     string
	Settings sources.Settings
	// Pace keeps the runs and look-ups of one process within one rate limit.
	Pace *sources.Pace
}

// ProviderNames lists the providers in the file's order.
func (c *Config) ProviderNames() []string {
	names := make([]string, len(c.Providers))
	for i, p := range c.Providers {
		names[i] = p.Name
	}
	return names
}

// readProviders reads each entry's type first, because the type decides which other keys it may have.
func readProviders(section strictyaml.Node, types map[string]func() sources.Settings) ([]Provider, error) {
	known := slices.Sorted(maps.Keys(types))
	entries, err := section.Entries()
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, section.Errorf("no provider is configured; under `providers:`, add a name with its `type` (%s) and settings", strings.Join(known, ", "))
	}
	var providers []Provider
	for _, entry := range entries {
		if !identifier.MatchString(entry.Key) {
			return nil, entry.Errorf("not a usable name; " + identifierRemedy)
		}
		if i := slices.IndexFunc(providers, func(p Provider) bool { return strings.EqualFold(p.Name, entry.Key) }); i >= 0 {
			return nil, entry.Errorf("differs from %s only in letter case; rename one of the two", providers[i].Name)
		}
		if _, err := entry.Entries(); err != nil {
			return nil, err
		}
		place := entry.At("type")
		if place.Blank() {
			return nil, place.Errorf("missing; indent `type:` under the provider's name, with one of %s", strings.Join(known, ", "))
		}
		var name string
		if err := place.Decode(&name); err != nil {
			return nil, err
		}
		if types[name] == nil {
			return nil, place.Errorf("unknown type of provider; %s", strictyaml.Suggest(name, known))
		}
		settings := types[name]()
		if err := entry.Decode(settings); err != nil {
			return nil, err
		}
		providers = append(providers, Provider{entry.Key, settings, new(sources.Pace)})
	}
	return providers, nil
}
