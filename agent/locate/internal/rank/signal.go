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

// weights holds a signal's weight in the formulas Hybrid, Graph and Text.
type weights [3]float64

// signals holds each signal's meaning in words, the weight that it is believed to
// deserve before any fitting, and its fitted weights. The program in ../fit
// rewrites the weights, and the next line, in place.
// Fitted to 191 tasks of django/django,sympy/sympy.
var signals = [NumSignals]struct {
	reason string
	belief float64
	fitted weights
}{
	body:          {sharesWords, 0.5, weights{0.92, 0.00, 0.94}},
	bodyTitle:     {sharesWords, 0.5, weights{0.82, 0.00, 0.77}},
	bodyProse:     {sharesWords, 0.5, weights{0.62, 0.00, 0.61}},
	bodyRare:      {sharesWords, 0.5, weights{0.79, 0.00, 0.76}},
	code:          {sharesWords, 0.5, weights{0.98, 0.00, 1.04}},
	codeProse:     {sharesWords, 0.5, weights{0.75, 0.00, 0.86}},
	codeNames:     {sharesWords, 0.5, weights{0.53, 0.00, 0.49}},
	nameTitle:     {"its name matches the issue", 0.5, weights{1.06, 0.00, 1.07}},
	nameProse:     {"its name matches the issue", 0.5, weights{1.22, 0.00, 1.29}},
	classBest:     {"", 0.3, weights{0.84, 0.00, 0.84}},
	fileBest:      {"its file matches the issue", 0.5, weights{0.75, 0.00, 0.84}},
	fileTitle:     {"its file matches the issue", 0.5, weights{1.02, 0.00, 1.14}},
	fileProse:     {"its file matches the issue", 0.5, weights{0.78, 0.00, 0.83}},
	fileNames:     {"its file matches the issue", 0.5, weights{0.49, 0.00, 0.61}},
	fileRareTitle: {"its file matches the issue", 0.5, weights{1.49, 0.00, 1.49}},
	fileRareProse: {"its file matches the issue", 0.5, weights{1.07, 0.00, 1.06}},
	pathWords:     {"its path matches the issue", 0.5, weights{0.99, 0.00, 1.16}},
	pathTitle:     {"its path matches the issue", 0.5, weights{0.46, 0.00, 0.56}},

	namedInTitle:    {"named in the issue", 1, weights{0.71, 2.58, 0.38}},
	namedInProse:    {"named in the issue", 1, weights{0.55, 2.10, 0.39}},
	namedInCode:     {"named in the issue", 0.5, weights{0.00, 0.51, 0.00}},
	qualified:       {"named in the issue", 0.5, weights{0.69, 0.81, 0.62}},
	handlesNamed:    {"its name ends in one from the issue", 1, weights{1.30, 2.61, 1.37}},
	classNamed:      {"its class is named in the issue", 0.5, weights{0.40, 1.12, 0.35}},
	fileOfNamed:     {"its file defines a name from the issue", 0.5, weights{0.17, 3.46, 0.29}},
	moduleNamed:     {"its module is named in the issue", 1, weights{1.33, 1.95, 1.37}},
	pathNamed:       {"its file is named in the issue", 2, weights{2.50, 3.22, 2.54}},
	lineNamed:       {"the issue points at one of its lines", 2, weights{1.79, 1.92, 1.76}},
	inTraceback:     {"in the traceback", 1.5, weights{1.61, 1.71, 1.72}},
	fileInTraceback: {"its file is in the traceback", 0.5, weights{0.55, 1.53, 0.64}},
	message:         {"holds a message that the issue quotes", 1.5, weights{1.35, 2.20, 1.41}},
	quoted:          {"holds lines that the issue quotes", 1, weights{1.35, 2.00, 1.34}},

	usedByNamed:     {usedBy, 0.3, weights{0.51, 1.34, 0.00}},
	belowNamed:      {"two calls below what the issue names", 0.3, weights{0.31, 0.41, 0.00}},
	inherited:       {"inherited by a class that the issue names", 0.3, weights{0.33, 0.29, 0.00}},
	fileUsedByNamed: {"its file serves what the issue names", 0.3, weights{0.02, 2.20, 0.00}},

	usedByMatch:     {usedBy, 0.3, weights{0.28, 0.00, 0.00}},
	belowMatch:      {"two calls below the best matches", 0.3, weights{0.43, 0.00, 0.00}},
	fileUsedByMatch: {"its file serves the best matches", 0.5, weights{1.47, 0.00, 0.00}},
	tested:          {"reached from tests that match the issue", 0.3, weights{0.56, 0.00, 0.00}},
	importedByTest:  {"imported by tests that match the issue", 0.3, weights{0.66, 0.00, 0.00}},

	length:     {"", 0.5, weights{0.73, 1.93, 0.63}},
	branches:   {"", 1, weights{1.91, 2.39, 1.85}},
	fileLength: {"", 0, weights{-0.12, -0.71, 0.05}},
	isClass:    {"", -0.5, weights{-0.68, -0.28, -0.76}},
	isModule:   {"", -0.5, weights{-0.64, -0.85, -0.59}},
	isPrivate:  {"", 0, weights{0.27, 0.40, 0.35}},
	users:      {"", 0, weights{-1.12, -1.04, 0.00}},
}

// A Formula says which signals a ranking weighs.
type Formula int

// The formulas. All but Words have fitted weights.
const (
	Hybrid Formula = iota // everything
	Graph                 // names, and the edges from them
	Text                  // words and names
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

// Belief returns the weight that signal i is believed to deserve, and whether the
// formula uses it.
func (f Formula) Belief(i int) (weight float64, used bool) {
	return signals[i].belief, f.uses(signal(i))
}
