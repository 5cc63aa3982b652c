// Package admin lets people and programs look into a running agent, over HTTP. There are
// three doors. The socket in the state folder opens everything, and its private folder is
// the credential. The port of --http has the page, and wants a token for all but counters
// and health. Flume's monitoring port has only those two.
package admin

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/net/netutil"

	"github.com/millrace/millrace/core/admin/metrics"
	"github.com/millrace/millrace/core/admin/page"
	"github.com/millrace/millrace/core/agent"
	"github.com/millrace/millrace/core/status"
)

// maxConnections keeps the visitors of a port from using up the agent's file descriptors.
const maxConnections = 128

// Options say where an agent is served. An empty address opens no port.
type Options struct {
	StateDir string
	// HTTP is the address of the page, and Monitoring that of Flume's monitoring port.
	HTTP, Monitoring string
	Log              hclog.Logger
}

// Server answers for one agent.
type Server struct {
	Options
	// running is nil while the agent starts.
	running atomic.Pointer[agent.Agent]
	history history
	// link leads to the page. It holds the token.
	link string

	servers []*http.Server
	// serving ends the streams, for which a shutdown would wait in vain.
	serving context.Context
	end     context.CancelFunc
}

// Listen opens the socket and the ports, which say "starting" until Attach. The caller
// holds the lock on the state folder.
func Listen(options Options) (*Server, error) {
	s := &Server{Options: options}
	s.serving, s.end = context.WithCancel(context.Background())
	if err := errors.Join(s.listenForPage(), s.listenForMonitors()); err != nil {
		s.Close()
		return nil, err
	}
	if listener, err := listen(s.StateDir); err != nil {
		s.Log.Warn("commands cannot reach this agent while it runs", "reason", err)
	} else {
		routes := s.api()
		routes.HandleFunc("GET "+linkPath, s.serveLink)
		s.serve(listener, routes)
	}
	return s, nil
}

func (s *Server) listenForPage() error {
	if s.HTTP == "" {
		return nil
	}
	token, err := loadToken(s.StateDir)
	if err != nil {
		return fmt.Errorf("the token for --http: %w", err)
	}
	listener, err := net.Listen("tcp", s.HTTP)
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	s.link = linkTo(listener.Addr().(*net.TCPAddr), token)
	routes := s.open()
	routes.Handle("/api/", guard(token, s.api()))
	routes.Handle("/", page.Handler())
	s.serve(netutil.LimitListener(listener, maxConnections), routes)
	s.Log.Info(`serving the page; "millrace status --link" gives its link`, "address", listener.Addr().String())
	return nil
}

func (s *Server) listenForMonitors() error {
	if s.Monitoring == "" {
		return nil
	}
	listener, err := net.Listen("tcp", s.Monitoring)
	if err != nil {
		return fmt.Errorf("-Dflume.monitoring.port: %w", err)
	}
	routes := s.open()
	routes.Handle("GET /{$}", s.metrics())
	s.serve(netutil.LimitListener(listener, maxConnections), routes)
	s.Log.Info("serving counters", "address", listener.Addr().String())
	return nil
}

func (s *Server) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler:           withSafeHeaders(handler),
		BaseContext:       func(net.Listener) context.Context { return s.serving },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          s.Log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	s.servers = append(s.servers, server)
	go server.Serve(listener) //nolint:errcheck // it ends only when it is shut down
}

// Attach gives it the agent, once that runs.
func (s *Server) Attach(running *agent.Agent) {
	s.running.Store(running)
	if s.HTTP != "" {
		go s.history.record(s.serving, running.Status)
	}
}

// Close gives the requests under way a second.
func (s *Server) Close() {
	s.end()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// Whatever fails here, the ports close with the process and the next run replaces the socket.
	for _, server := range s.servers {
		_ = server.Shutdown(ctx)
	}
	_ = os.RemoveAll(socketDir(s.StateDir))
}

// open is what needs no token. It gives no reasons, since those may quote events.
func (s *Server) open() *http.ServeMux {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", s.metrics())
	routes.Handle("GET /healthz", s.verdict(func(now status.Agent) string {
		if paths := now.Unhealthy(); len(paths) > 0 {
			return "unhealthy: " + strings.Join(paths, " ")
		}
		return ""
	}))
	routes.Handle("GET /readyz", s.verdict(func(now status.Agent) string {
		if now.Stopping {
			return "the agent is stopping"
		}
		return ""
	}))
	return routes
}

func (s *Server) metrics() http.Handler {
	return s.onceRunning(metrics.Handler(func() status.Agent { return s.running.Load().Status() }).ServeHTTP)
}

func (s *Server) verdict(complain func(status.Agent) string) http.Handler {
	return s.onceRunning(func(w http.ResponseWriter, _ *http.Request) {
		if complaint := complain(s.running.Load().Status()); complaint != "" {
			http.Error(w, complaint, http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = fmt.Fprintln(w, "ok") // A visitor that has gone needs no answer.
	})
}

func (s *Server) onceRunning(serve http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.running.Load() == nil {
			http.Error(w, "the agent is starting", http.StatusServiceUnavailable)
			return
		}
		serve(w, r)
	})
}
