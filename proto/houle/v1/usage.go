package houlev1

// Sum adds up what some requests or sessions have used. The cost is absent if none of them reports one.
func Sum(parts ...*Usage) *Usage {
	total, billed, unknown := &Usage{}, 0.0, false
	for _, part := range parts {
		total.InputTokens += part.InputTokens
		total.OutputTokens += part.OutputTokens
		total.CachedTokens += part.CachedTokens
		unknown = unknown || part.CostUsd == nil || part.Partial
		if part.CostUsd != nil {
			total.CostUsd, total.Estimate = new(total.GetCostUsd()+*part.CostUsd), total.Estimate || part.Estimate
			billed += part.Billed()
		}
	}
	if total.Partial = unknown && total.CostUsd != nil; total.Estimate {
		total.PaidByKeyUsd = billed
	}
	return total
}

// Billed returns the part of the cost that is real money.
func (u *Usage) Billed() float64 {
	if u.GetEstimate() {
		return u.PaidByKeyUsd
	}
	return u.GetCostUsd()
}
