package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// S3 says how to reach an S3-compatible store. These are the only credentials
// that are tried: no file is read, and no metadata service is asked.
type S3 struct {
	Endpoint  *url.URL // nil for AWS
	Region    string   // empty to ask the store
	PathStyle bool     // also for the providers that are known to take the bucket in the host name

	AccessKey, SecretKey, SessionToken string

	// Err is a fault in a variable that is shared with other programs. It matters only once S3 is used.
	Err error
}

const (
	// partSize is what an upload holds in memory. S3 takes 10,000 parts, so a backup may have 156 GiB.
	partSize = 16 << 20
	// silence is how long the store may neither take nor give a byte.
	silence = 2 * time.Minute
)

type bucket struct {
	client       *minio.Client
	name, prefix string
}

func newBucket(address string, o S3) (place, error) {
	name, prefix, _ := strings.Cut(address, "/")
	if s3utils.CheckValidBucketName(name) != nil || strings.Contains(name, ":") { // it is not quoted, as it may be KEY:SECRET@HOST
		return nil, errors.New("want s3://BUCKET/PREFIX, with a valid name of a bucket; the server belongs in --s3-endpoint, and credentials in their own settings")
	}
	if o.Err != nil {
		return nil, o.Err
	}
	if o.AccessKey == "" || o.SecretKey == "" {
		return nil, errors.New("S3 needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or HAMR_S3_ACCESS_KEY and HAMR_S3_SECRET_KEY")
	}
	if o.Endpoint == nil {
		o.Endpoint = &url.URL{Scheme: "https", Host: "s3.amazonaws.com"}
	}
	options := &minio.Options{
		Creds:  credentials.NewStaticV4(o.AccessKey, o.SecretKey, o.SessionToken),
		Secure: o.Endpoint.Scheme == "https", Region: o.Region, MaxRetries: 5,
	}
	if o.PathStyle {
		options.BucketLookup = minio.BucketLookupPath
	}
	transport, err := minio.DefaultTransport(options.Secure)
	if err != nil {
		return nil, err
	}
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return impatient{conn}, err
	}
	options.Transport = transport
	client, err := minio.New(o.Endpoint.Host, options)
	return &bucket{client, name, strings.Trim(prefix, "/")}, err
}

// impatient ends a transfer that stalls, which would hold its snapshot open for ever.
type impatient struct{ net.Conn }

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silence))
	return c.Conn.Read(p)
}

func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silence))
	return c.Conn.Write(p)
}

func (b *bucket) key(name string) string { return path.Join(b.prefix, name) }

// folder is what the keys of this place's files start with.
func (b *bucket) folder() string { return strings.TrimSuffix(b.key("x"), "x") }

func (b *bucket) address(name string) string { return "s3://" + path.Join(b.name, b.key(name)) }

func (b *bucket) files(ctx context.Context) (map[string]int64, error) {
	sizes := map[string]int64{}
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.folder()}) {
		if object.Err != nil {
			return nil, b.explain(object.Err)
		}
		sizes[strings.TrimPrefix(object.Key, b.folder())] = object.Size
	}
	return sizes, ctx.Err() // a listing that is cancelled just ends
}

func (b *bucket) put(ctx context.Context, name string, write func(io.Writer) error) error {
	r, w := io.Pipe()
	written := make(chan error, 1)
	errStopped := errors.New("the upload has stopped")
	go func() {
		if err := write(w); err != nil {
			w.CloseWithError(errStopped) // the client would take some errors for the end of the file
			written <- err
			return
		}
		written <- w.Close()
	}()
	_, err := b.client.PutObject(ctx, b.name, b.key(name), r, -1, minio.PutObjectOptions{PartSize: partSize, SendContentMd5: true})
	r.CloseWithError(errStopped)
	if cause := <-written; err == nil || errors.Is(err, errStopped) {
		return cause
	}
	return b.explain(err)
}

func (b *bucket) get(ctx context.Context, name string) (io.ReadCloser, error) {
	if b.key(name) == "" {
		return nil, fs.ErrNotExist
	}
	body, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.key(name), minio.GetObjectOptions{})
	return body, b.explain(err)
}

func (b *bucket) remove(ctx context.Context, name string) error {
	return b.explain(b.client.RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{}))
}

func (b *bucket) sweep(ctx context.Context, ours func(string) bool) {
	for upload := range b.client.ListIncompleteUploads(ctx, b.name, b.folder(), true) {
		if upload.Err == nil && ours(strings.TrimPrefix(upload.Key, b.folder())) {
			_ = minio.Core{Client: b.client}.AbortMultipartUpload(ctx, b.name, upload.Key, upload.UploadID)
		}
	}
}

// explain names the setting to change. The store's own words about credentials are left out, since they may quote them.
func (b *bucket) explain(err error) error {
	host := b.client.EndpointURL().Host
	switch code := minio.ToErrorResponse(err).Code; code {
	case "":
		if err != nil {
			err = fmt.Errorf("reach %s: %w", host, err)
		}
		return err
	case "NoSuchKey":
		return fs.ErrNotExist
	case "NoSuchBucket":
		return fmt.Errorf("%s has no bucket %q; create it, or check --s3-endpoint", host, b.name)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "ExpiredToken":
		return fmt.Errorf("%s refuses the credentials (%s)", host, code)
	case "AccessDenied":
		return fmt.Errorf("%s denies access (%s); check the credentials, which must be allowed to list, read, write and delete there", host, code)
	case "AuthorizationHeaderMalformed", "PermanentRedirect", "InvalidRegion":
		return fmt.Errorf("%s refuses the request (%s); check --s3-region and the access key", host, code)
	default:
		return fmt.Errorf("%s answers %s: %.200q", host, code, err.Error())
	}
}
