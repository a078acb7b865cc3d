package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"payrecon/internal/dev/testdb"
)

// shop is a dataset's orders in some kind of database, and a job that reconciles them with the dataset's statement.
type shop struct {
	job
	data *dataset
	url  string
	// export is the command with which the database's own client prints the orders, under a header.
	export []string
}

type shopKind struct {
	name string
	copy func(*dataset) shop
}

var (
	postgresShops = shopKind{"PostgreSQL", func(d *dataset) shop { return shop{url: d.url} }}
	mariaDBShops  = shopKind{"MariaDB", (*dataset).copyToMariaDB}
	sqliteShops   = shopKind{"SQLite", (*dataset).copyToSQLite}
	shopKinds     = []shopKind{postgresShops, mariaDBShops, sqliteShops}
)

func (b *bench) shop(kind shopKind, rows int) shop {
	return once(b, fmt.Sprint("shop ", kind.name, rows), func() shop {
		d := b.usualOf(rows)
		s := kind.copy(d)
		s.data = d
		s.job = b.newJob(statementConfiguration(s.url, d.statement))
		return s
	})
}

// ordersFile is a CSV of the orders without a header. Its times are in UTC, and do not say so.
func (d *dataset) ordersFile() string {
	path := filepath.Join(d.dir, "orders-to-copy.csv")
	runSQL(d.url, `\copy (SELECT id, status, amount, currency, payment_id, created_at::timestamp, updated_at::timestamp FROM orders) TO '`+path+`' CSV`)
	return path
}

const (
	createOrders = `CREATE TABLE orders (id INTEGER PRIMARY KEY, status VARCHAR(20), amount DECIMAL(12, 2), currency CHAR(3),
	payment_id VARCHAR(40), created_at DATETIME, updated_at DATETIME)`
	indexOrders = `CREATE INDEX by_payment ON orders (payment_id); CREATE INDEX by_creation ON orders (created_at);
	CREATE INDEX by_change ON orders (updated_at)`
	restoreNulls = `UPDATE orders SET payment_id = NULL WHERE payment_id = ''`
)

func (d *dataset) copyToSQLite() shop {
	path := filepath.Join(d.dir, "shop.db")
	run("sqlite3", "-bail", path, createOrders, ".import --csv "+d.ordersFile()+" orders", restoreNulls, indexOrders)
	return shop{url: "sqlite:" + path, export: []string{"sqlite3", "-csv", "-header", path, ordersQuery}}
}

func (d *dataset) copyToMariaDB() shop {
	location := must(url.Parse(once(d.bench, "MariaDB", d.startMariaDB).URL))
	password, _ := location.User.Password()
	client := func(args ...string) []string {
		return append([]string{"mariadb", "--no-defaults", "--host", location.Hostname(), "--port", location.Port(),
			"--user", location.User.Username(), "--password=" + password}, args...)
	}
	location.Path = strings.ReplaceAll(filepath.Base(d.dir), "-", "_")
	load := "LOAD DATA LOCAL INFILE '" + d.ordersFile() + "' INTO TABLE orders FIELDS TERMINATED BY ','"
	statements := []string{"CREATE DATABASE " + location.Path, "USE " + location.Path, createOrders, load, restoreNulls, indexOrders, "ANALYZE TABLE orders"}
	run(client("--local-infile", "--execute", strings.Join(statements, "; "))...)
	return shop{url: location.String(), export: client("--batch", "--quick", "--raw", "--execute", ordersQuery, location.Path)}
}

// startMariaDB gives the server the memory to hold the orders, as the system's cache does for the other databases.
func (b *bench) startMariaDB() *testdb.Server {
	server := must(testdb.StartMariaDB("--innodb-buffer-pool-size=1G", "--innodb-log-file-size=256M"))
	b.servers = append(b.servers, server)
	return server
}

func (s shop) reconcile() usage { return s.data.checked(s.firstRun()) }

func (s shop) duckDB() usage {
	export := s.measure(s.dir, s.export...)
	exported := filepath.Join(s.dir, "orders.txt")
	check(os.Rename(s.outputFile(), exported))
	return s.data.joinInDuckDB(leanest, exported, export)
}

// shops runs the usual night with the orders in the other databases.
func (b *bench) shops() {
	for _, kind := range []shopKind{mariaDBShops, sqliteShops} {
		u := b.atThreeSizes("run on "+kind.name, b.rows, func(rows int) func() usage { return b.shop(kind, rows).reconcile })
		b.against(u, "its client's export, then the leaner DuckDB join", b.baseline(b.shop(kind, b.rows).duckDB))
		b.against(u, "the same run on PostgreSQL", b.usual().reconcile)
	}
}
