// Package extract turns a model's reply into code or tool calls.
//
// [Default] reads every format that the package knows. Each format also has an
// extractor of its own, and [First] combines extractors. To add a format, write
// a [Func], wrap it in [Guard] and put it before the default:
//
//	extract.First(extract.Guard(mine), extract.Default())
//
// [Fences] finds the Markdown blocks of a text for such a format.
//
// Every extractor here reads the reply once from left to right, so a marker
// inside a string or a quoted block is only text, and time is linear in the
// reply's length. None returns a draft from the model's reasoning, an action that
// follows an observation which the model invented, or one that the length limit
// cut. Whatever had to be guessed or left out becomes one of the action's notes,
// which are written for the model.
package extract
