package statement

var generic = &Layout{
	Columns:  ownNames(PaymentID, AltID, OrderID, CustomerID, Status, Method, Amount, Currency, Captured, Refunded, CreatedAt, UpdatedAt),
	Required: []Field{PaymentID, OrderID, Status, Amount, Currency, CreatedAt},
}

func ownNames(fields ...Field) map[Field][]string {
	columns := map[Field][]string{}
	for _, field := range fields {
		columns[field] = []string{field.String()}
	}
	return columns
}
