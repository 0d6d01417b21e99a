// Package crash ends the process with a message of its choice when a driver crashes
// in it. Go would print a traceback that blames vkrun, and exit with the status of bad input.
package crash
