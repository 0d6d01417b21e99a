//go:build unix

package crash

/*
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const char *messages[NSIG];
static int output, status, crashed;

static void on_crash(int number) {
	const char *message = messages[number];
	if (message == NULL) {
		signal(number, SIG_DFL);
		raise(number);
		return;
	}
	// The threads of a software device tend to crash together.
	while (__atomic_exchange_n(&crashed, 1, __ATOMIC_SEQ_CST)) {
		pause();
	}
	ssize_t written = write(output, message, strlen(message));
	(void)written;
	_exit(status);
}

static void install(int number) {
	struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
	sigaction(number, &action, NULL);
}

// Go needs these signals for its panics. It passes those that arise outside Go code
// on to the handlers that it found when it started.
__attribute__((constructor)) static void install_beneath_go(void) {
	install(SIGSEGV);
	install(SIGBUS);
	install(SIGFPE);
}

static void set_message(int number, const char *message) { messages[number] = message; }

// Go passes these on to nobody, and has no use for them.
static void arm(int to, int with) {
	output = to;
	status = with;
	install(SIGABRT);
	install(SIGILL);
}
*/
import "C"

import "os"

// Handle has a crash outside Go code write its message and exit with a status.
func Handle(to *os.File, status int, message func(signal string) string) {
	names := map[C.int]string{C.SIGSEGV: "SIGSEGV", C.SIGBUS: "SIGBUS", C.SIGFPE: "SIGFPE", C.SIGABRT: "SIGABRT", C.SIGILL: "SIGILL"}
	C.arm(C.int(to.Fd()), C.int(status))
	for number, name := range names {
		C.set_message(number, C.CString(message(name))) // kept for the life of the process
	}
}
