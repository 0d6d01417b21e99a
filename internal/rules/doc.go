// Package rules holds the tests of the project as a whole: which package may
// import which, and what the public packages export.
package rules
