package strictyaml

import "strings"

// Suggest is the remedy for a word that is none of the choices. It never quotes the word.
func Suggest[S ~string](word S, choices []S) string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	if name := Closest(string(word), names); name != "" {
		return "did you mean " + name + "?"
	}
	return "use one of " + strings.Join(names, ", ")
}

// Closest is the choice that word seems a misspelling of, or "".
func Closest(word string, choices []string) string {
	best, fewest := "", min(len(word)/2, 2)+1
	for _, choice := range choices {
		if edits := editDistance(strings.ToLower(word), strings.ToLower(choice)); edits < fewest {
			best, fewest = choice, edits
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
