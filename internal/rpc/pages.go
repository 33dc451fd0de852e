package rpc

// PageSize returns how many items a list gives for a request's page_size.
func PageSize(requested int32) int32 {
	if requested <= 0 {
		return 100
	}
	return min(requested, 1000)
}

// OnePage takes rows that were read with a limit of size+1. If there are more than size, next is the last one's token.
func OnePage[T any](rows []T, size int32, token func(T) string) (page []T, next string) {
	if len(rows) <= int(size) {
		return rows, ""
	}
	return rows[:size], token(rows[size-1])
}

// AllPages joins the pages of a list. With an error, it returns those that came before.
func AllPages[T any](page func(token string) (items []T, next string, err error)) (all []T, err error) {
	for token := ""; ; {
		var items []T
		items, token, err = page(token)
		if all = append(all, items...); token == "" || err != nil {
			return all, err
		}
	}
}
