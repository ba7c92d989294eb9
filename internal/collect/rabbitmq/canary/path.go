package canary

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	// patience bounds connecting, and the delivery of a probe that has been confirmed.
	patience = 10 * time.Second
	// closeTimeout bounds closing, which a broker that blocks publishers never answers.
	closeTimeout = time.Second
	// leftoverExpiry is when the broker deletes the quorum queue of a canary that died.
	leftoverExpiry = time.Minute
)

// path is the way of a probe through the broker. It has two connections, since an
// alarm blocks all of one that publishes.
type path struct {
	name        string
	durable     bool
	connections []*amqp.Connection
	in, out     *amqp.Channel
	confirms    <-chan amqp.Confirmation
	returns     <-chan amqp.Return
	deliveries  <-chan amqp.Delivery
	closed      <-chan *amqp.Error
}

func (c *Canary) open(ctx context.Context) (*path, error) {
	uri, err := c.config.target()
	if err != nil {
		return nil, err
	}
	p := &path{name: c.name, durable: c.config.QueueType == "quorum"}
	if err := p.open(ctx, c, uri); err != nil {
		p.close()
		if refusal, ok := errors.AsType[*amqp.Error](err); ok && refusal.Code == amqp.AccessRefused {
			err = fmt.Errorf(`%s: check the login, and let the user configure, write and read ^capmon\. in the vhost %q`, refusal.Reason, uri.Vhost)
		}
		return nil, fmt.Errorf("%s: %w", net.JoinHostPort(uri.Host, strconv.Itoa(uri.Port)), err)
	}
	return p, nil
}

func (p *path) open(ctx context.Context, c *Canary, uri amqp.URI) (err error) {
	// The library's calls take no context, so those that hang are ended by closing their socket.
	opening, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var releases []func() bool
	defer func() {
		for _, release := range releases {
			release()
		}
	}()
	dial := func(network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(opening, network, address)
		if err == nil {
			releases = append(releases, context.AfterFunc(opening, func() { _ = socket.Close() }))
		}
		return socket, err
	}
	for _, channel := range []**amqp.Channel{&p.out, &p.in} {
		properties := amqp.NewConnectionProperties()
		properties.SetClientConnectionName("capmon canary")
		connection, err := amqp.DialConfig(uri.String(), amqp.Config{Dial: dial, TLSClientConfig: c.tls.Clone(), Properties: properties})
		if err != nil {
			return err
		}
		p.connections = append(p.connections, connection)
		if *channel, err = connection.Channel(); err != nil {
			return err
		}
	}
	p.confirms, p.returns = p.in.NotifyPublish(make(chan amqp.Confirmation, 1)), p.in.NotifyReturn(make(chan amqp.Return, 1))
	p.closed = p.in.NotifyClose(make(chan *amqp.Error, 1))
	if err := p.declare(); err != nil {
		return err
	}
	return p.in.Confirm(false)
}

// declare makes an exchange, since the default one needs permissions beyond the canary's names.
func (p *path) declare() (err error) {
	var arguments amqp.Table
	if p.durable {
		arguments = amqp.Table{"x-queue-type": "quorum", "x-expires": leftoverExpiry.Milliseconds()}
	}
	const autoDelete, autoAck = true, true
	if _, err := p.out.QueueDeclare(p.name, p.durable, !p.durable, !p.durable, false, arguments); err != nil {
		return err
	}
	if err := p.out.ExchangeDeclare(p.name, amqp.ExchangeFanout, p.durable, autoDelete, false, false, nil); err != nil {
		return err
	}
	if err := p.out.QueueBind(p.name, "", p.name, false, nil); err != nil {
		return err
	}
	p.deliveries, err = p.out.Consume(p.name, "", autoAck, false, false, false, nil)
	return err
}

// probe sends one message and returns its round trip. It waits for the confirm for as long as the connection lives.
func (p *path) probe(ctx context.Context, sentAt time.Time, confirmed func(time.Duration)) (time.Duration, error) {
	const mandatory = true
	message := amqp.Publishing{Body: strconv.AppendInt(nil, sentAt.UnixNano(), 10)}
	if p.durable {
		message.DeliveryMode = amqp.Persistent
	}
	if err := p.in.PublishWithContext(ctx, p.name, "", mandatory, false, message); err != nil {
		return 0, fmt.Errorf("sending a probe: %w", err)
	}
	var roundTrip time.Duration
	var overdue <-chan time.Time
	for delivered := false; overdue == nil || !delivered; {
		select {
		case confirm, open := <-p.confirms:
			if err := p.refusal(confirm, open); err != nil {
				return 0, err
			}
			confirmed(time.Since(sentAt))
			overdue = time.After(patience)
		case delivery, open := <-p.deliveries:
			if !open {
				return 0, errors.New("the broker stopped delivering from the canary's queue")
			}
			if string(delivery.Body) == string(message.Body) {
				delivered, roundTrip = true, time.Since(sentAt)
			}
		case <-overdue:
			return 0, errors.New("a probe was confirmed but not delivered")
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	return roundTrip, nil
}

// refusal returns why a confirm is no sign of health, if it is not.
func (p *path) refusal(confirm amqp.Confirmation, open bool) error {
	switch {
	case !open:
		if reason := <-p.closed; reason != nil {
			return fmt.Errorf("the connection was closed: %s", reason.Reason)
		}
		return errors.New("the connection was closed")
	case !confirm.Ack:
		return errors.New("the broker refused a probe")
	case len(p.returns) > 0:
		return errors.New("a probe matched no queue: the canary's queue or binding was deleted")
	}
	return nil
}

func (p *path) close() {
	deadline := time.Now().Add(closeTimeout)
	if p.durable && p.deliveries != nil {
		deleted := make(chan struct{})
		go func() {
			defer close(deleted)
			_, _ = p.out.QueueDelete(p.name, false, false, false)
		}()
		select {
		case <-deleted:
		case <-time.After(closeTimeout / 2):
		}
	}
	for _, connection := range p.connections {
		_ = connection.CloseDeadline(deadline)
	}
}
