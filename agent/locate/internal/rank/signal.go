package rank

// A signal is one kind of evidence about a symbol, mostly between 0 and 1.
type signal int

// The signals, in five groups. Each is described in [signals].
const (
	// What the words have in common with the code.
	body signal = iota
	bodyTitle
	bodyProse
	bodyRare
	code
	codeProse
	codeNames
	nameTitle
	nameProse
	classBest
	fileBest
	fileTitle
	fileProse
	fileNames
	fileRareTitle
	fileRareProse
	pathWords
	pathTitle

	// What the issue names or quotes.
	namedInTitle
	namedInProse
	namedInCode
	qualified
	handlesNamed
	classNamed
	fileOfNamed
	moduleNamed
	pathNamed
	lineNamed
	inTraceback
	fileInTraceback
	message
	quoted

	// Where the edges lead from what it names.
	usedByNamed
	belowNamed
	inherited
	fileUsedByNamed

	// Where they lead from the best matches of either kind.
	usedByMatch
	belowMatch
	fileUsedByMatch
	tested
	importedByTest

	// What the symbol is like, whatever the issue.
	length
	branches
	fileLength
	isClass
	isModule
	isPrivate
	users

	// NumSignals is the number of signals.
	NumSignals = int(iota)
)

// The reasons to which [Ranking.Why] adds details.
const (
	sharesWords = "shares words with the issue"
	usedBy      = "used by code that the issue points to"
)

// signals holds each signal's name, its meaning in words, and the weight that
// it is believed to deserve before any fitting.
var signals = [NumSignals]struct {
	name, reason string
	belief       float64
}{
	body:          {"body", sharesWords, 0.5},
	bodyTitle:     {"bodyTitle", sharesWords, 0.5},
	bodyProse:     {"bodyProse", sharesWords, 0.5},
	bodyRare:      {"bodyRare", sharesWords, 0.5},
	code:          {"code", sharesWords, 0.5},
	codeProse:     {"codeProse", sharesWords, 0.5},
	codeNames:     {"codeNames", sharesWords, 0.5},
	nameTitle:     {"nameTitle", "its name matches the issue", 0.5},
	nameProse:     {"nameProse", "its name matches the issue", 0.5},
	classBest:     {"classBest", "", 0.3},
	fileBest:      {"fileBest", "its file matches the issue", 0.5},
	fileTitle:     {"fileTitle", "its file matches the issue", 0.5},
	fileProse:     {"fileProse", "its file matches the issue", 0.5},
	fileNames:     {"fileNames", "its file matches the issue", 0.5},
	fileRareTitle: {"fileRareTitle", "its file matches the issue", 0.5},
	fileRareProse: {"fileRareProse", "its file matches the issue", 0.5},
	pathWords:     {"pathWords", "its path matches the issue", 0.5},
	pathTitle:     {"pathTitle", "its path matches the issue", 0.5},

	namedInTitle:    {"namedInTitle", "named in the issue", 1},
	namedInProse:    {"namedInProse", "named in the issue", 1},
	namedInCode:     {"namedInCode", "named in the issue", 0.5},
	qualified:       {"qualified", "named in the issue", 0.5},
	handlesNamed:    {"handlesNamed", "its name ends in one from the issue", 1},
	classNamed:      {"classNamed", "its class is named in the issue", 0.5},
	fileOfNamed:     {"fileOfNamed", "its file defines a name from the issue", 0.5},
	moduleNamed:     {"moduleNamed", "its module is named in the issue", 1},
	pathNamed:       {"pathNamed", "its file is named in the issue", 2},
	lineNamed:       {"lineNamed", "the issue points at one of its lines", 2},
	inTraceback:     {"inTraceback", "in the traceback", 1.5},
	fileInTraceback: {"fileInTraceback", "its file is in the traceback", 0.5},
	message:         {"message", "holds a message that the issue quotes", 1.5},
	quoted:          {"quoted", "holds lines that the issue quotes", 1},

	usedByNamed:     {"usedByNamed", usedBy, 0.3},
	belowNamed:      {"belowNamed", "two calls below what the issue names", 0.3},
	inherited:       {"inherited", "inherited by a class that the issue names", 0.3},
	fileUsedByNamed: {"fileUsedByNamed", "its file serves what the issue names", 0.3},

	usedByMatch:     {"usedByMatch", usedBy, 0.3},
	belowMatch:      {"belowMatch", "two calls below the best matches", 0.3},
	fileUsedByMatch: {"fileUsedByMatch", "its file serves the best matches", 0.5},
	tested:          {"tested", "reached from tests that match the issue", 0.3},
	importedByTest:  {"importedByTest", "imported by tests that match the issue", 0.3},

	length:     {"length", "", 0.5},
	branches:   {"branches", "", 1},
	fileLength: {"fileLength", "", 0},
	isClass:    {"isClass", "", -0.5},
	isModule:   {"isModule", "", -0.5},
	isPrivate:  {"isPrivate", "", 0},
	users:      {"users", "", 0},
}

// A Formula says which signals a ranking weighs.
type Formula int

// The formulas. All but Words have fitted weights.
const (
	Graph  Formula = iota // names, and the edges from them
	Text                  // words and names
	Hybrid                // everything
	Words                 // BM25 alone
)

func (f Formula) uses(s signal) bool {
	switch f {
	case Graph:
		return namedInTitle <= s && s < usedByMatch || s >= length
	case Text:
		return s < usedByNamed || s >= length && s != users
	case Words:
		return s == body
	}
	return true
}

// Describe returns the name of signal i, the weight that it is believed to
// deserve, and whether the formula uses it.
func (f Formula) Describe(i int) (name string, belief float64, used bool) {
	return signals[i].name, signals[i].belief, f.uses(signal(i))
}
