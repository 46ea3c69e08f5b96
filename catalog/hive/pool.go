package hive

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive"
	hms "github.com/beltran/gohive/hive_metastore"
)

const (
	maxConnections = 8
	connectTimeout = 5 * time.Second
	attempts       = 3
	retryDelay     = 200 * time.Millisecond
	maxReplyBytes  = 256 << 20
	bufferBytes    = 32 << 10
)

type api = *hms.ThriftHiveMetastoreClient

// A connection is one ordered stream, so it serves one request at a time.
type connection struct {
	socket net.Conn
	// api is nil until the login is done.
	api api
}

// A pool lends connections for one request each. gohive's own connection has no
// time-outs and cannot be cancelled.
type pool struct {
	options Options
	slots   chan struct{}

	mu     sync.Mutex
	idle   []*connection
	closed bool
}

func newPool(options Options) *pool {
	return &pool{options: options, slots: make(chan struct{}, maxConnections)}
}

func (p *pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	return p.closeIdle()
}

func (p *pool) closeIdle() error {
	var errs []error
	for _, conn := range p.idle {
		errs = append(errs, conn.socket.Close())
	}
	p.idle = nil
	return errors.Join(errs...)
}

// call makes a request, and makes it again after a broken connection. Every request only
// reads, so that is safe. One that timed out is not repeated: the server is still at it.
func call[T any](ctx context.Context, p *pool, request func(context.Context, api) (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		var result T
		err := p.try(ctx, p.options.Timeout, func(ctx context.Context, api api) (err error) {
			result, err = request(ctx, api)
			return err
		})
		if err == nil || attempt == attempts || !transient(err) {
			return result, err
		}
		select {
		case <-time.After(time.Duration(attempt-1) * retryDelay):
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}

// try makes a request once. When its time is up or the context ends, closing the socket ends the wait.
func (p *pool) try(ctx context.Context, timeout time.Duration, request func(context.Context, api) error) error {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	limited, cancel := context.WithTimeoutCause(ctx, timeout, timeoutError(timeout))
	defer cancel()
	conn, err := p.take(limited)
	if err != nil {
		return err
	}
	stop := context.AfterFunc(limited, func() { conn.socket.Close() })
	if conn.api == nil {
		conn.api, err = p.login(limited, conn.socket)
	}
	if err == nil {
		err = request(limited, conn.api)
	}
	if !stop() {
		return context.Cause(limited)
	}
	p.give(conn, err)
	return err
}

func (p *pool) take(ctx context.Context) (*connection, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		conn := p.idle[last]
		p.idle = p.idle[:last]
		return conn, nil
	}
	p.mu.Unlock()
	socket, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", p.options.Address)
	return &connection{socket: socket}, err
}

// give keeps a connection only if its last reply is known to have been read to the end.
func (p *pool) give(conn *connection, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed && conn.api != nil && (err == nil || declared(err)) {
		p.idle = append(p.idle, conn)
		return
	}
	conn.socket.Close()
	if transient(err) {
		// A restart or a load balancer's idle limit has ended the others too.
		_ = p.closeIdle()
	}
}

func (p *pool) login(ctx context.Context, socket net.Conn) (api, error) {
	config := &thrift.TConfiguration{MaxMessageSize: maxReplyBytes, TBinaryStrictRead: thrift.BoolPtr(true)}
	var transport thrift.TTransport = thrift.NewTBufferedTransport(thrift.NewTSocketFromConnConf(socket, config), bufferBytes)
	if p.options.Auth == AuthPassword {
		host, _, _ := net.SplitHostPort(p.options.Address) // checked by Open
		login := map[string]string{"username": p.options.User, "password": p.options.Password}
		sasl, err := gohive.NewTSaslTransport(transport, host, "PLAIN", login, maxReplyBytes)
		if err == nil {
			err = sasl.Open()
		}
		if err != nil {
			return nil, loginError{err}
		}
		transport = sasl
	}
	protocol := thrift.NewTBinaryProtocolConf(transport, config)
	api := hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol))
	if p.options.Auth == AuthNone && p.options.User != "" {
		if _, err := api.SetUgi(ctx, p.options.User, []string{}); err != nil && !answered(err) {
			return nil, err
		}
	}
	return api, nil
}
