package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// IsURL reports whether text is meant to name a PostgreSQL database.
func IsURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// Name checks a URL, and returns it without its password and options. No error holds any part of the password.
func Name(address string) (string, error) {
	config, err := parse(address)
	if err != nil {
		return "", err
	}
	return name(config), nil
}

func name(config *pgxpool.Config) string {
	c := config.ConnConfig
	return fmt.Sprintf("postgres://%s@%s/%s", c.User, net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))), database(config))
}

func database(config *pgxpool.Config) string {
	return cmp.Or(config.ConnConfig.Database, config.ConnConfig.User)
}

func parse(address string) (*pgxpool.Config, error) {
	if !IsURL(address) {
		return nil, errors.New("want postgres://USER:PASSWORD@HOST:PORT/DATABASE; SQLite's folder is given with --data-dir")
	}
	// A password with a bare slash or question mark would be read, and shown, as a port and a database.
	u, err := url.Parse(address)
	if err != nil || strings.Contains(address, "#") || strings.Contains(u.EscapedPath(), "@") || u.Path == "" && strings.Contains(u.RawQuery, "@") {
		return nil, errors.New("this is not a valid URL; in a password, write / ? # @ and % as %2F %3F %23 %40 and %25, or put it in PGPASSWORD")
	}
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		text := err.Error() // it begins by quoting the URL
		if at := strings.LastIndex(text, "`: "); at >= 0 {
			text = text[at+len("`: "):]
		}
		return nil, errors.New(text)
	}
	if !u.Query().Has("pool_max_conns") {
		config.MaxConns = defaultConnections
	} else if config.MaxConns < 2 {
		return nil, errors.New("pool_max_conns must be 2 or more")
	}
	c := config.ConnConfig
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectPatience)
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "hamr")
	return config, nil
}

// PostgreSQL's codes for errors.
const (
	notAdmitted   = "28000"
	wrongPassword = "28P01"
	noDatabase    = "3D000"
	noPrivilege   = "42501"
	tableExists   = "42P07"
	tooMany       = "53300"
	readOnly      = "25006"
)

func code(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// explain adds what to do about an error.
func explain(config *pgxpool.Config, err error) error {
	c := config.ConnConfig
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && connecting {
		err = refusal // without each address that was tried
	} else if failure, ok := errors.AsType[*net.OpError](err); ok && connecting {
		err = failure
	}
	var fix string
	switch state := code(err); {
	case state == wrongPassword:
		fix = "check the user and the password in --database, or in PGPASSWORD"
	case state == notAdmitted:
		fix = "check the user in --database, and that the server's pg_hba.conf admits it from this machine"
	case state == noDatabase:
		fix = fmt.Sprintf("run: CREATE DATABASE %s OWNER %s", quote(database(config)), quote(c.User))
	case state == noPrivilege && connecting:
		fix = fmt.Sprintf("run: GRANT CONNECT ON DATABASE %s TO %s", quote(database(config)), quote(c.User))
	case state == tableExists:
		fix = "another program uses this schema: give hamr a database of its own, or a schema with ?search_path=NAME"
	case state == tooMany:
		fix = "raise the server's max_connections, or lower hamr's share with ?pool_max_conns=N"
	case state == readOnly:
		fix = "point --database at the primary"
	case state == "" && connecting:
		return fmt.Errorf("PostgreSQL cannot be reached: %w; start it, or check the host, the port and sslmode in --database", err)
	default:
		return err
	}
	return fmt.Errorf("%w; %s", err, fix)
}
