package rpc

import (
	"slices"
	"strconv"
	"testing"
)

func TestPagesOfAnySizeJoinIntoTheWholeList(t *testing.T) {
	for length := range 8 {
		var whole []int
		for i := range length {
			whole = append(whole, i+1)
		}
		for size := 1; size <= 8; size++ {
			asked := 0
			joined, _ := AllPages(func(token string) ([]int, string, error) {
				after, _ := strconv.Atoi(token)
				page, next := OnePage(whole[after:min(after+size+1, length)], int32(size), strconv.Itoa)
				asked++
				return page, next, nil
			})
			if !slices.Equal(joined, whole) || asked != max(1, (length+size-1)/size) {
				t.Errorf("%d by %d gave %v in %d pages", length, size, joined, asked)
			}
		}
	}
}
