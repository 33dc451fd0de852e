package outline

import (
	"strings"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// SplitName parts Type.Method or Type::Method. Of a longer chain, the owner is the last but one.
func SplitName(name string) (owner, member string) {
	at := strings.LastIndexAny(name, ".:")
	if at < 0 {
		return "", name
	}
	owner = strings.TrimRight(name[:at], ".:")
	return owner[strings.LastIndexAny(owner, ".:")+1:], name[at+1:]
}

// Owner returns the name of the type or module that one of a file's symbols belongs to, or "".
func Owner(symbols []*houlev1.CodeSymbol, at int) string {
	symbol := symbols[at]
	owner, _ := SplitName(symbol.Name)
	if receiver, isGo := strings.CutPrefix(symbol.Signature, "func ("); isGo {
		receiver = receiver[:strings.IndexAny(receiver+")", "[)")]
		return receiver[strings.LastIndexAny(receiver, " *")+1:]
	}
	for i := at - 1; i >= 0 && owner == ""; i-- {
		if around := symbols[i]; around.EndLine >= symbol.EndLine && around.Kind != "method" {
			_, owner = SplitName(around.Name[:strings.IndexAny(around.Name+"<", "<")])
		}
	}
	return owner
}
