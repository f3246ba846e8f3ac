package tripwire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const (
	// These are client-go's own times, by which it finds a connection that has died silently.
	pingInterval = 30 * time.Second
	pingTimeout  = 15 * time.Second

	// These are the sizes that HTTP/2 starts with.
	frameSize       = 16 << 10
	headerTableSize = 4 << 10

	// mostWires are on one connection, unless the server allows fewer.
	mostWires = 1000
	// lastStream leaves room below the end of a connection's stream numbers.
	lastStream = 1 << 30
)

// conn is an HTTP/2 connection that carries only wires. It closes with its last one.
type conn struct {
	life   context.Context //nolint:containedctx // it tells whose wires the connection takes
	socket *tls.Conn
	framer *http2.Framer

	// mu guards the rest, and writing.
	mu         sync.Mutex
	wires      map[uint32]*wire
	room       int
	nextStream uint32
	// spent is set once it takes no more wires.
	spent bool
}

// startConn returns once the server has said how many wires it takes.
func startConn(life context.Context, socket *tls.Conn) (*conn, error) {
	c := &conn{life: life, socket: socket, framer: http2.NewFramer(socket, socket), wires: map[uint32]*wire{}, room: mostWires, nextStream: 1}
	c.framer.ReadMetaHeaders = hpack.NewDecoder(headerTableSize, nil)
	c.framer.SetMaxReadFrameSize(frameSize)
	stop := context.AfterFunc(life, c.hangUp)
	c.write(func() error {
		_, err := io.WriteString(socket, http2.ClientPreface)
		return cmp.Or(err, c.framer.WriteSettings(http2.Setting{ID: http2.SettingEnablePush, Val: 0}))
	})
	if err := c.readFrame(); err != nil {
		stop()
		c.hangUp()
		return nil, err
	}
	go func() {
		defer stop()
		c.run()
	}()
	return c, nil
}

// run reads until the connection fails, and then trips its wires.
func (c *conn) run() {
	ping := time.AfterFunc(pingInterval, func() { c.write(func() error { return c.framer.WritePing(false, [8]byte{}) }) })
	for c.readFrame() == nil {
		ping.Reset(pingInterval)
	}
	ping.Stop()
	c.hangUp()
	c.retire(0)
}

func (c *conn) readFrame() error {
	_ = c.socket.SetReadDeadline(time.Now().Add(pingInterval + pingTimeout)) // If it fails, so does the read.
	frame, err := c.framer.ReadFrame()
	if err != nil {
		return err
	}
	stream := frame.Header().StreamID
	switch frame := frame.(type) {
	case *http2.MetaHeadersFrame:
		if frame.PseudoValue("status") == "200" && !frame.StreamEnded() {
			c.accept(stream)
		} else {
			c.cancel(stream, Ended)
		}
	case *http2.DataFrame:
		// Whatever its stream, it has taken from the connection's window.
		if frame.Length > 0 {
			c.write(func() error { return c.framer.WriteWindowUpdate(0, frame.Length) })
		}
		if len(frame.Data()) > 0 {
			c.cancel(stream, Event)
		} else if frame.StreamEnded() {
			c.end(stream, Ended)
		}
	case *http2.RSTStreamFrame:
		c.end(stream, Ended)
	case *http2.GoAwayFrame:
		c.retire(frame.LastStreamID)
	case *http2.SettingsFrame:
		c.takeSettings(frame)
	case *http2.PingFrame:
		if !frame.IsAck() {
			c.write(func() error { return c.framer.WritePing(true, frame.Data) })
		}
	}
	return nil
}

func (c *conn) takeSettings(frame *http2.SettingsFrame) {
	if frame.IsAck() {
		return
	}
	c.write(func() error {
		if streams, ok := frame.Value(http2.SettingMaxConcurrentStreams); ok {
			c.room = int(min(streams, mostWires))
		}
		return c.framer.WriteSettingsAck()
	})
}

// add sends a wire's request, if the connection has room for it.
func (c *conn) add(w *wire, headers []byte) (stream uint32, ok bool) {
	c.write(func() error {
		if ok = !c.spent && c.life == w.life && len(c.wires) < c.room; !ok {
			return nil
		}
		stream = c.nextStream
		c.wires[stream], c.nextStream, c.spent = w, stream+2, stream > lastStream
		return c.framer.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: headers, EndStream: true, EndHeaders: true})
	})
	return stream, ok
}

func (c *conn) accept(stream uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.wires[stream]; w != nil && w.answer != nil {
		w.answer <- true
		w.answer = nil
	}
}

// cancel is end for a stream that the server may still have open.
func (c *conn) cancel(stream uint32, cause Cause) {
	c.write(func() error {
		if c.wires[stream] == nil {
			return nil
		}
		return c.framer.WriteRSTStream(stream, http2.ErrCodeCancel)
	})
	c.end(stream, cause)
}

// end trips a stream's wire, or refuses it if it was not yet accepted. It does nothing the second time.
func (c *conn) end(stream uint32, cause Cause) {
	c.mu.Lock()
	w := c.wires[stream]
	delete(c.wires, stream)
	if w != nil && len(c.wires) == 0 {
		c.spent = true
		c.hangUp()
	}
	c.mu.Unlock()
	switch {
	case w == nil:
	case w.answer != nil:
		w.answer <- false
	default:
		w.tripped(cause)
	}
}

// retire takes no more wires, and ends those after the given stream.
func (c *conn) retire(lastKept uint32) {
	c.mu.Lock()
	c.spent = true
	streams := slices.Collect(maps.Keys(c.wires))
	c.mu.Unlock()
	for _, stream := range streams {
		if stream > lastKept {
			c.end(stream, Ended)
		}
	}
}

func (c *conn) isSpent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.spent
}

// write calls send with the lock held. A failure closes the connection, which is how the wires learn of it.
func (c *conn) write(send func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cmp.Or(c.socket.SetWriteDeadline(time.Now().Add(pingTimeout)), send()) != nil {
		c.hangUp()
	}
}

// hangUp never blocks, and may be called again.
func (c *conn) hangUp() { _ = c.socket.NetConn().Close() }

// encodeHeaders reports false if they do not fit one frame. They refer to no earlier ones, so they suit any connection.
func encodeHeaders(request *http.Request) ([]byte, bool) {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	encoder.SetMaxDynamicTableSize(0)
	add := func(name, value string) { _ = encoder.WriteField(hpack.HeaderField{Name: name, Value: value}) } // A buffer takes it all.
	add(":method", request.Method)
	add(":scheme", request.URL.Scheme)
	add(":authority", cmp.Or(request.Host, request.URL.Host))
	add(":path", request.URL.RequestURI())
	for name, values := range request.Header {
		for _, value := range values {
			add(strings.ToLower(name), value)
		}
	}
	return block.Bytes(), block.Len() <= frameSize
}
