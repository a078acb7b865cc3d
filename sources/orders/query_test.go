package orders

import (
	"testing"

	"payrecon/internal/database"
)

func TestQueriesSurviveWrapping(t *testing.T) {
	t.Parallel()
	f := newFixture(t, database.Postgres, oneRowSchema)
	for query, id := range map[string]string{
		oneRow() + ";":                    "A",
		oneRow() + " -- the shop's; only": "A",
		"-- it's ours;\r\n" + oneRow() + " ; ; /* a /* nested; */ one's */\r\n-- end\r\n": "A",
		"WITH RECURSIVE two AS (" + oneRow() + ") SELECT * FROM two ORDER BY 1 LIMIT 5;":  "A",
		oneRow(`';--' AS order_id`, `1 AS "a;b"`) + ";":                                   ";--",
		oneRow(`E'a''\';' AS order_id`) + ";":                                             "a'';",
		oneRow(`CASE WHEN false THEN '' ELSE'\' END AS order_id`, `';' AS a$b$`) + ";":    `\`,
		oneRow(`$x$;$$'$x$ || $$;$$ AS order_id`) + ";":                                   ";$$';",
		oneRow(`':id:$1%s'::text AS order_id`) + ` WHERE '{"a": 1}'::jsonb ? 'a'`:         ":id:$1%s",
	} {
		shop := f.open(t, Settings{Query: query})
		wantIDs(t, listed(t, shop, january), id)
		wantIDs(t, found(t, shop, refs(id)), id)
	}
}

func FuzzStatement(f *testing.F) {
	for _, seed := range []string{"SELECT 1;", "/* /*", "$a$;", "E'\\", "\xff;--", "/*/;"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		if got, err := orderShape.statement(query, database.Postgres); err == nil && (got == "" || got != query[:len(got)]) {
			t.Errorf("%q became %q", query, got)
		}
	})
}
