// Package report turns the events of a run into what people and programs read.
//
// While a run goes on, its events go to sinks: a [Journal] stores them, a
// [Console] shows them, a [Tally] counts them. Afterwards [Open] reads one
// stored run, or merges several, and [Run.Write] makes a document of it.
//
// Three things hold for every sink and every [Format]. A run that did not reach
// its end never reads as green. A test's name and output are escaped, so they
// cannot control a terminal or break a document. And captured output is held one
// case at a time, so memory does not grow with it.
package report
