package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	// rereadAfter is how soon keys without an expiry are looked up again, since a file may have changed.
	rereadAfter = 5 * time.Minute
	// renewalPause follows a renewal that failed while the old credentials still hold.
	renewalPause = 10 * time.Second
	// metadataTimeout is short because elsewhere than on EC2 nothing may ever answer.
	metadataTimeout = 2 * time.Second
	stsTimeout      = 15 * time.Second
)

var errNoCredentials = errors.New("there are no credentials for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
	"or fs.s3a.access.key and fs.s3a.secret.key in core-site.xml, or give the agent a profile or a role")

// A link is one place to look for credentials. It returns none if it is not set up. One that is
// set up and fails ends the search, since the next would act as someone else.
type link func() (credentials.Value, error)

// links returns the places that fs.s3a.aws.credentials.provider names, or all of them.
func (s settings) links(inPath Keys) ([]link, error) {
	given, err := s.givenKeys(inPath)
	if err != nil {
		return nil, err
	}
	fromSettings := func() (credentials.Value, error) { return given, nil }
	all := []link{fromSettings, fromEnvironment, fromProfile, fromRole}
	classes := strings.Fields(strings.ReplaceAll(s.get("aws.credentials.provider"), ",", " "))
	if len(classes) == 0 || inPath.bucket == s.bucket {
		return all, nil
	}
	var links []link
	for _, class := range classes {
		switch strings.TrimSuffix(class[strings.LastIndex(class, ".")+1:], "CredentialsProvider") {
		case "SimpleAWS", "TemporaryAWS", "BasicAWS":
			links = append(links, fromSettings)
		case "EnvironmentVariable":
			links = append(links, fromEnvironment)
		case "Profile", "ProfileAWS":
			links = append(links, fromProfile)
		case "IAMInstance", "InstanceProfile", "SharedInstanceProfile", "Container", "EC2ContainerCredentialsProviderWrapper", "WebIdentityToken", "WebIdentityTokenFile":
			links = append(links, fromRole)
		case "Default", "DefaultAWSCredentialsProviderChain":
			links = append(links, all[1:]...)
		default:
			return nil, fmt.Errorf("fs.s3a.aws.credentials.provider names %.120s, which is not supported; remove it to use keys, a profile or a role", class)
		}
	}
	return links, nil
}

func (s settings) givenKeys(inPath Keys) (credentials.Value, error) {
	if inPath.bucket == s.bucket {
		if inPath.id == "" || inPath.secret == "" {
			return credentials.Value{}, errors.New("one of the keys before the bucket is empty; write s3a://ID:SECRET@BUCKET/FOLDER")
		}
		return credentials.Value{AccessKeyID: inPath.id, SecretAccessKey: inPath.secret}, nil
	}
	keys := credentials.Value{AccessKeyID: s.get("access.key"), SecretAccessKey: s.get("secret.key"), SessionToken: s.get("session.token")}
	for _, old := range []string{"fs.s3n.", "fs.s3."} {
		if keys.AccessKeyID == "" && keys.SecretAccessKey == "" {
			keys = credentials.Value{AccessKeyID: s.lookUp(old + "awsAccessKeyId"), SecretAccessKey: s.lookUp(old + "awsSecretAccessKey")}
		}
	}
	if (keys.AccessKeyID == "") != (keys.SecretAccessKey == "") {
		return credentials.Value{}, errors.New("fs.s3a.access.key and fs.s3a.secret.key go together")
	}
	return keys, nil
}

func fromEnvironment() (credentials.Value, error) {
	keys, err := new(credentials.EnvAWS).RetrieveWithCredContext(nil)
	if (keys.AccessKeyID == "") != (keys.SecretAccessKey == "") {
		err = errors.New("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together")
	}
	return keys, err
}

func fromProfile() (credentials.Value, error) {
	named := os.Getenv("AWS_PROFILE")
	keys, err := new(credentials.FileAWSCredentials).RetrieveWithCredContext(nil)
	if err == nil && keys.AccessKeyID != "" {
		return keys, nil
	}
	_, homeErr := os.UserHomeDir()
	// The library tells a missing profile and a missing home only in words.
	isAbsent := err == nil || errors.Is(err, fs.ErrNotExist) || strings.HasSuffix(err.Error(), `" does not exist`) ||
		homeErr != nil && err.Error() == homeErr.Error()
	switch {
	case isAbsent && named == "":
		return credentials.Value{}, nil
	case isAbsent:
		return keys, fmt.Errorf("AWS_PROFILE names %q, which has no keys, credential_process or SSO role in AWS's config and credentials files", named)
	}
	// What follows a colon may be a line of the file.
	reason, _, _ := strings.Cut(err.Error(), ": ")
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		reason = unreadable.Error()
	}
	return keys, fmt.Errorf("the AWS profile %q cannot be used: %s", cmp.Or(named, "default"), reason)
}

// fromRole follows the library's choice of a role, since the meaning of its Endpoint depends on that.
func fromRole() (credentials.Value, error) {
	transport := &http.Transport{DisableKeepAlives: true}
	role := &credentials.IAM{Client: &http.Client{Transport: transport, Timeout: metadataTimeout}}
	var source string
	switch {
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		source, role.Endpoint = "the web identity of AWS_WEB_IDENTITY_TOKEN_FILE", cmp.Or(os.Getenv("AWS_ENDPOINT_URL_STS"), os.Getenv("AWS_ENDPOINT_URL"))
		transport.Proxy, role.Client.Timeout = http.ProxyFromEnvironment, stsTimeout
	case os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") != "", os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		source = "the container's role"
	case strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true"):
		return credentials.Value{}, nil
	default:
		source, role.Endpoint = errNoCredentials.Error()+"; the instance's role", strings.TrimRight(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")
	}
	keys, err := role.RetrieveWithCredContext(nil)
	if refusal, ok := errors.AsType[credentials.ErrorResponse](err); ok {
		err = errors.New("STS answers " + refusal.STSError.Code) // Its message may quote the token.
	}
	if err != nil {
		return keys, fmt.Errorf("%s cannot be had: %w", source, withoutURL(err))
	}
	return keys, nil
}

// chain is a credentials.Provider. The library's own drops each link's error, and then sends
// requests unsigned.
type chain struct {
	links []link

	mu      sync.Mutex
	current credentials.Value
	renewAt time.Time
}

// credentialsError hides its cause from errors.Is: a missing token file is not a missing object.
type credentialsError struct{ cause error }

func (e credentialsError) Error() string { return e.cause.Error() }

func (c *chain) Retrieve() (credentials.Value, error) { return c.RetrieveWithCredContext(nil) }

func (c *chain) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	keys, err := c.search()
	c.mu.Lock()
	defer c.mu.Unlock()
	switch now := time.Now(); {
	case err != nil && c.current.Expiration.After(now):
		c.renewAt = now.Add(min(renewalPause, c.current.Expiration.Sub(now)))
	case err != nil:
		return credentials.Value{}, credentialsError{err}
	case keys.Expiration.IsZero():
		c.current, c.renewAt = keys, now.Add(rereadAfter)
	default:
		c.current, c.renewAt = keys, now.Add(keys.Expiration.Sub(now)/2)
	}
	return c.current, nil
}

func (c *chain) search() (credentials.Value, error) {
	for _, link := range c.links {
		if keys, err := link(); err != nil || keys.AccessKeyID != "" {
			keys.SignerType = credentials.SignatureV4
			return keys, err
		}
	}
	return credentials.Value{}, errNoCredentials
}

func (c *chain) IsExpired() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !time.Now().Before(c.renewAt)
}

// hide takes the credentials out of a server's words.
func (c *chain) hide(text string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, secret := range []string{c.current.SessionToken, c.current.SecretAccessKey} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "<secret>")
		}
	}
	return text
}
