// Package shops runs payrecon against an installed shop, which pays through the fake Stripe. `make shops` starts it.
package shops
