package hive

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/lakeprof/lakeprof/catalog"
)

type timeoutError time.Duration

func (e timeoutError) Error() string { return "no answer in " + time.Duration(e).String() }

type loginError struct{ cause error }

func (e loginError) Error() string { return e.cause.Error() }

// refused reports whether the server turned the password down. Status 3 is SASL's BAD;
// gohive reports a broken connection as status 4.
func (e loginError) refused() bool { return strings.Contains(e.Error(), "status: 3") }

// The metastore has no exception of its own for a refusal.
var deniedText = regexp.MustCompile(`(?i)AccessControlException|permission denied|access denied|not authori[sz]ed|does not have .*privilege`)

func is[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

func isThrift(err error, kind thrift.TExceptionType) bool {
	exception, ok := errors.AsType[thrift.TException](err)
	return ok && exception.TExceptionType() == kind
}

// declared reports whether err is one of the exceptions in the metastore's interface.
func declared(err error) bool { return isThrift(err, thrift.TExceptionTypeCompiled) }

// answered reports whether err is the server's reply, and no failure to get one.
func answered(err error) bool {
	return declared(err) || isThrift(err, thrift.TExceptionTypeApplication)
}

// transient reports whether a new connection may succeed at once.
func transient(err error) bool {
	if login, ok := errors.AsType[loginError](err); ok {
		return !login.refused()
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Timeout() {
		return false
	}
	return err != nil && !answered(err) && !is[timeoutError](err)
}

func unknownMethod(err error) bool {
	exception, ok := errors.AsType[thrift.TApplicationException](err)
	return ok && exception.TypeId() == thrift.UNKNOWN_METHOD
}

// reason returns what the server or the network said, without a stack trace or this end's port.
func reason(err error) string {
	text := err.Error()
	if exception, ok := errors.AsType[interface {
		error
		GetMessage() string
	}](err); ok {
		text = exception.GetMessage()
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		text = network.Err.Error()
	}
	text, _, _ = strings.Cut(text, "\n")
	return fmt.Sprintf("%.300s", text)
}

// explain names the cause of a failed request, and the fix.
func (p *pool) explain(ctx context.Context, subject string, err error) error {
	where := "the Hive Metastore at " + p.options.Address
	login, atLogin := errors.AsType[loginError](err)
	network, onNetwork := errors.AsType[*net.OpError](err)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%s: %w", subject, ctx.Err())
	case is[*hms.NoSuchObjectException](err), is[*hms.UnknownDBException](err), is[*hms.UnknownTableException](err):
		return fmt.Errorf("%s: %w in %s", subject, catalog.ErrNotFound, where)
	case answered(err) && deniedText.MatchString(reason(err)):
		return fmt.Errorf("%s: %w by %s (%s); name a user who may read it", subject, catalog.ErrDenied, where, reason(err))
	case answered(err):
		return fmt.Errorf("%s: %s answered: %s", subject, where, reason(err))
	case atLogin && login.refused():
		return fmt.Errorf("%w: %s does not accept the login of %q; check the user and password", catalog.ErrDenied, where, p.options.User)
	case onNetwork && network.Op == "dial":
		return fmt.Errorf("%s is %w (%s); check the host and port, that it runs, and that no firewall is in between",
			where, catalog.ErrUnreachable, reason(err))
	default:
		return fmt.Errorf("%s: %s is %w (%s); check that this is its Thrift port, usually %s, that auth %q is what it expects, "+
			"and that the time-out is long enough", subject, where, catalog.ErrUnreachable, reason(err), defaultPort, p.options.Auth)
	}
}
