package embedding

import "math"

// commonplaces are unrelated texts, so their mean is what a model puts into every vector. Stored vectors are taken
// from that mean: a change here needs a change of Embedder.Name.
var commonplaces = []string{
	"Fix a typo in the manual", "Add a setting for the size of the window", "The parser stops at the first unknown token",
	"Update the dependencies", "Rename a variable", "Why does the build fail on Windows?", "Move the helpers to their own package",
	"Le serveur ne répond plus", "Ajouter un test pour ce cas", "comment changer la couleur du menu",
	"sorting a list", "Logs are written to a file", "This function returns nothing when its input is empty",
	"It rained all week", "Release version 2.1", "keyboard shortcuts",
}

// centre is a model's common direction. Unrelated texts have a cosine of 0.1 with one model and 0.7 with another;
// measured from the centre it is near 0.1 with all, so one threshold serves.
type centre []float64

func centreOf(vectors [][]float32) centre {
	mean := make(centre, len(vectors[0]))
	for _, vector := range vectors {
		for i, x := range unit(vector) {
			mean[i] += x / float64(len(vectors))
		}
	}
	return mean
}

// direction returns where a vector lies from the centre, in a byte for each dimension.
func (c centre) direction(exact []float32) []int8 {
	offset, largest := unit(exact), 1e-6
	for i := range offset {
		offset[i] -= c[i]
		largest = max(largest, math.Abs(offset[i]))
	}
	vector := make([]int8, len(offset))
	for i, x := range offset {
		vector[i] = int8(math.Round(x / largest * math.MaxInt8))
	}
	return vector
}

func unit(vector []float32) []float64 {
	scaled, squares := make([]float64, len(vector)), 1e-20
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	for i, x := range vector {
		scaled[i] = float64(x) / math.Sqrt(squares)
	}
	return scaled
}
