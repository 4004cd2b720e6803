package rank

// A signal is one kind of evidence about a symbol, mostly between 0 and 1. Its
// value is its place in [signals].
type signal int

// A signalInfo says what a signal means and what it counts for.
type signalInfo struct {
	reason string  // in words, for a hit's reasons
	belief float64 // the weight that it is believed to deserve before any fitting
	fitted weights
}

// weights holds a signal's weight in the formulas Hybrid, Graph and Text.
type weights [3]float64

// signals is filled by the declarations below, in their order, and never changes after.
var signals []signalInfo

func define(reason string, belief float64, fitted weights) signal {
	signals = append(signals, signalInfo{reason, belief, fitted})
	return signal(len(signals) - 1)
}

// The signals, in five groups. [Formula.uses] and [Ranking.Why] tell the groups by
// their order. The program in ../fit rewrites the weights, and the next line, in place.
// Fitted to 300 tasks of 12 repositories.
var (
	// What the words have in common with the code.
	body          = define(sharesWords, 0.5, weights{1.42, 0.00, 1.42})
	bodyTitle     = define(sharesWords, 0.5, weights{0.65, 0.00, 0.54})
	bodyRare      = define(sharesWords, 0.5, weights{0.88, 0.00, 0.73})
	code          = define(sharesWords, 0.5, weights{1.69, 0.00, 1.78})
	codeNames     = define(sharesWords, 0.5, weights{0.69, 0.00, 0.70})
	nameTitle     = define("its name matches the issue", 0.5, weights{0.72, 0.00, 0.75})
	nameProse     = define("its name matches the issue", 0.5, weights{1.07, 0.00, 1.13})
	nameCovered   = define("its name matches the issue", 0.5, weights{0.84, 0.00, 0.84})
	fileBest      = define("its file matches the issue", 0.5, weights{1.26, 0.00, 1.47})
	fileBestProse = define("its file matches the issue", 0.5, weights{1.26, 0.00, 1.22})
	fileTitle     = define("its file matches the issue", 0.5, weights{1.00, 0.00, 1.21})
	fileRareTitle = define("its file matches the issue", 0.5, weights{1.45, 0.00, 1.41})
	fileRareProse = define("its file matches the issue", 0.5, weights{0.99, 0.00, 1.02})
	pathWords     = define("its path matches the issue", 0.5, weights{0.82, 0.00, 1.14})
	pastTitle     = define("its file was changed by commits that resemble the issue", 0.5, weights{1.23, 0.00, 1.42})

	// What the issue names or quotes.
	namedInTitle = define("named in the issue", 1, weights{0.44, 2.38, 0.12})
	namedInProse = define("named in the issue", 1, weights{0.43, 1.73, 0.26})
	namedInCode  = define("named in the issue", 0.5, weights{0.00, 1.01, 0.00})
	qualified    = define("named in the issue", 0.5, weights{0.49, 0.53, 0.56})
	handlesNamed = define("its name ends in one from the issue", 1, weights{1.31, 2.87, 1.49})
	classNamed   = define("its class is named in the issue", 0.5, weights{0.96, 2.21, 1.00})
	fileOfNamed  = define("its file defines a name from the issue", 0.5, weights{0.00, 3.11, 0.00})
	moduleNamed  = define("its module is named in the issue", 1, weights{1.04, 2.22, 1.10})
	pathNamed    = define("its file is named in the issue", 2, weights{2.44, 3.55, 2.39})
	lineNamed    = define("the issue points at one of its lines", 2, weights{1.80, 1.98, 1.80})
	inTraceback  = define("in the traceback", 1.5, weights{1.50, 2.26, 1.71})
	message      = define("holds a message that the issue quotes", 1.5, weights{1.70, 2.73, 1.70})
	quoted       = define("holds lines that the issue quotes", 1, weights{1.29, 2.48, 1.31})

	// Where the edges lead from what it names.
	usedByNamed     = define(usedBy, 0.3, weights{0.75, 1.59, 0.00})
	belowNamed      = define("two calls below what the issue names", 0.3, weights{0.59, 0.82, 0.00})
	inherited       = define("inherited by a class that the issue names", 0.3, weights{0.42, 0.96, 0.00})
	fileUsedByNamed = define("its file serves what the issue names", 0.3, weights{0.00, 2.37, 0.00})

	// Where they lead from the best matches of either kind.
	belowMatch      = define("two calls below the best matches", 0.3, weights{0.81, 0.00, 0.00})
	fileUsedByMatch = define("its file serves the best matches", 0.5, weights{1.66, 0.00, 0.00})
	besideMatch     = define("it lies beside the best matches", 0.5, weights{1.56, 0.00, 0.00})
	importedByTest  = define("imported by tests that match the issue", 0.3, weights{0.87, 0.00, 0.00})

	// What the symbol is like, whatever the issue.
	branches   = define("", 1, weights{2.42, 3.84, 2.36})
	fileLength = define("", 0, weights{-0.65, -1.20, -0.38})
	isClass    = define("", -0.5, weights{-0.72, -0.84, -0.76})
	isModule   = define("", -0.5, weights{-0.84, -1.06, -0.80})
	users      = define("", 0, weights{-1.04, -0.79, 0.00})
)

// The reasons to which [Ranking.Why] adds details.
const (
	sharesWords = "shares words with the issue"
	usedBy      = "used by code that the issue points to"
)

// A Formula says which signals a ranking weighs.
type Formula int

// The formulas. All but Words have fitted weights.
const (
	Hybrid Formula = iota // everything
	Graph                 // names, and the edges from them
	Text                  // words and names
	Words                 // BM25 alone
)

// uses reports whether f weighs s. Text leaves out users, since that signal counts edges.
func (f Formula) uses(s signal) bool {
	switch f {
	case Graph:
		return namedInTitle <= s && s < belowMatch || s >= branches
	case Text:
		return Hybrid.uses(s) && (s < usedByNamed || s >= branches && s != users)
	case Words:
		return s == body
	}
	return s != fileOfNamed && s != fileUsedByNamed // beside the words they did not help
}

// Beliefs returns the weight that each signal is believed to deserve in f, and
// the signals that f uses. The weights of the others are zero.
func (f Formula) Beliefs() (beliefs []float64, used []int) {
	beliefs = make([]float64, len(signals))
	for i, s := range signals {
		if f.uses(signal(i)) {
			beliefs[i], used = s.belief, append(used, i)
		}
	}
	return beliefs, used
}
