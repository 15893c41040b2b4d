package harness

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The account that an S3 store of the tests knows.
const (
	S3AccessKey = "access-for-tests"
	S3SecretKey = "secret-for-tests"
)

// S3 is a real SeaweedFS on loopback, with the bucket "family".
type S3 struct {
	*minio.Client
	URL string
}

// NewS3 starts the program that $WEED names, else weed. Without either, it skips the test.
func NewS3(t testing.TB) S3 {
	weed, err := exec.LookPath(cmp.Or(os.Getenv("WEED"), "weed"))
	if err != nil && os.Getenv("WEED") == "" {
		t.Skip("needs SeaweedFS: weed on the PATH, or in $WEED")
	}
	Must(t, err)
	h := NewHome(t)
	accounts := h.Write("s3.json", JSON(M{"identities": []M{{
		"name": "tests", "actions": []string{"Admin", "Read", "List", "Write"},
		"credentials": []M{{"accessKey": S3AccessKey, "secretKey": S3SecretKey}},
	}}}))
	args := strings.Fields(`server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none
		-master.volumeSizeLimitMB=64 -volume.max=32 -volume.minFreeSpace=0 -filer.localSocket=filer.sock
		-s3 -s3.port.iceberg=0 -s3.localSocket=s3.sock`)
	var address string
	var held []net.Listener // so that no two get one port
	for flag := range strings.FieldsSeq("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc s3.port") {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		Must(t, err)
		held, address = append(held, l), l.Addr().String()
		port := l.Addr().(*net.TCPAddr).Port
		args = append(args, fmt.Sprintf("-%s=%d", flag, port))
		if part, grpc := strings.CutSuffix(flag, ".port.grpc"); grpc { // no flag moves these sockets
			t.Cleanup(func() { _ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, port)) })
		}
	}
	for _, l := range held {
		l.Close()
	}
	cmd := exec.Command(weed, append(args, "-s3.config="+accounts)...)
	cmd.Dir, cmd.Env = h.Dir, []string{"HOME=" + h.Dir, "TMPDIR=" + h.Dir, "AWS_EC2_METADATA_DISABLED=true"}
	server := h.watch(cmd)

	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(S3AccessKey, S3SecretKey, ""), Region: "us-east-1", MaxRetries: 1})
	Must(t, err)
	Eventually(t, "SeaweedFS", func() bool {
		return server.exited() || client.MakeBucket(context.Background(), "family", minio.MakeBucketOptions{}) == nil
	})
	if server.exited() {
		t.Fatalf("SeaweedFS did not start:\n%s", server.Log())
	}
	return S3{client, "http://" + address}
}

// WithS3 gives hamr an endpoint and the tests' account, in the variables of AWS.
func (h *Home) WithS3(endpoint string) *Home {
	return h.With("AWS_ENDPOINT_URL="+endpoint, "AWS_ACCESS_KEY_ID="+S3AccessKey, "AWS_SECRET_ACCESS_KEY="+S3SecretKey)
}

// Spawn starts a command, and does not wait for it.
func (h *Home) Spawn(args ...string) *Server { return h.spawn(args...) }
