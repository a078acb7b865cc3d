module payrecon/internal/dev/bench/autopager

go 1.26.0

require github.com/stripe/stripe-go/v85 v85.2.0
