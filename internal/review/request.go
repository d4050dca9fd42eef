// Package review decodes AdmissionReviews, and serves them over HTTP.
package review

import (
	"cmp"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/text"
)

const (
	reviewKind    = "AdmissionReview"
	reviewV1      = "admission.k8s.io/v1"
	reviewV1beta1 = "admission.k8s.io/v1beta1"
	// maxUIDBytes limits what a response echoes. The API server sends 36.
	maxUIDBytes = 1 << 10
)

// ErrNoRequest is the error for a review without a request.
var ErrNoRequest = errors.New("there is no admission request")

// Request is what the rules need of an AdmissionRequest.
type Request struct {
	UID                                    types.UID
	Kind                                   schema.GroupVersionKind
	Resource                               schema.GroupVersionResource
	SubResource, Namespace, Name, Username string
	Groups                                 []string
	Operation                              admissionv1.Operation
	DryRun                                 bool
	Object, OldObject                      object.Source
	// Decoded is Object as Reader reads it, if a Handler read it along with the review.
	Decoded *object.Object
	Reader  *object.Reader
}

// NewRequest converts an AdmissionRequest.
func NewRequest(req *admissionv1.AdmissionRequest) *Request {
	return &Request{
		UID: req.UID, Kind: schema.GroupVersionKind(req.Kind), Resource: schema.GroupVersionResource(req.Resource), SubResource: req.SubResource,
		Namespace: req.Namespace, Name: req.Name, Username: req.UserInfo.Username, Groups: req.UserInfo.Groups, Operation: req.Operation,
		DryRun: req.DryRun != nil && *req.DryRun,
		Object: object.NewSource(req.Object), OldObject: object.NewSource(req.OldObject),
	}
}

// GetVersion returns the API version of the request's resource.
func (r *Request) GetVersion() string { return cmp.Or(r.Resource.Version, r.Kind.Version) }

// parser decodes one review, and is reused for its buffers.
//
// Decoding is nearly all of a handler's cost, so it takes one pass where possible. The API server writes request.object
// after the fields that decide how to read it. In any other order, the object is read afterwards from its text.
type parser struct {
	Request
	apiVersion, kind string
	selectReader     func(*Request) *object.Reader

	decoder decode.Decoder
	object  object.Object
	groups  []string
}

var reviewTree = func() *decode.Tree[parser] {
	tree := new(decode.Tree[parser])
	bind := func(path string, read func(*parser, decode.Value) error) {
		tree.OnValue(fieldpath.MustParse(path), read)
	}
	bindString := func(path string, getField func(*parser) *string) {
		bind(path, func(p *parser, v decode.Value) error { return v.ReadString(getField(p)) })
	}
	bindString("apiVersion", func(p *parser) *string { return &p.apiVersion })
	bindString("kind", func(p *parser) *string { return &p.kind })
	bindString("request.uid", func(p *parser) *string { return (*string)(&p.UID) })
	bindString("request.kind.group", func(p *parser) *string { return &p.Kind.Group })
	bindString("request.kind.version", func(p *parser) *string { return &p.Kind.Version })
	bindString("request.kind.kind", func(p *parser) *string { return &p.Kind.Kind })
	bindString("request.resource.group", func(p *parser) *string { return &p.Resource.Group })
	bindString("request.resource.version", func(p *parser) *string { return &p.Resource.Version })
	bindString("request.resource.resource", func(p *parser) *string { return &p.Resource.Resource })
	bindString("request.subResource", func(p *parser) *string { return &p.SubResource })
	bindString("request.namespace", func(p *parser) *string { return &p.Namespace })
	bindString("request.name", func(p *parser) *string { return &p.Name })
	bindString("request.operation", func(p *parser) *string { return (*string)(&p.Operation) })
	bindString("request.userInfo.username", func(p *parser) *string { return &p.Username })
	bind("request.userInfo.groups", (*parser).readGroups)
	bind("request.dryRun", func(p *parser, v decode.Value) error { return v.ReadBool(&p.DryRun) })
	bind("request.object", (*parser).readObject)
	bind("request.oldObject", func(p *parser, v decode.Value) (err error) {
		p.OldObject.JSON, err = v.ReadText(decode.Value.Skip)
		return err
	})
	return tree
}()

func (p *parser) readGroups(v decode.Value) error {
	err := v.ReadStrings(&p.groups)
	p.Groups = p.groups
	return err
}

func (p *parser) readObject(v decode.Value) (err error) {
	p.Decoded, p.Reader = nil, nil
	if p.selectReader != nil {
		p.Reader = p.selectReader(&p.Request)
	}
	p.Object.JSON, err = v.ReadText(func(v decode.Value) error {
		if p.Reader == nil {
			return v.Skip()
		}
		p.Decoded = &p.object
		p.decoder.ResetItemCount()
		return p.Reader.ReadValue(p.Decoded, v, p.GetVersion())
	})
	return err
}

func (p *parser) decode(body []byte, selectReader func(*Request) *object.Reader) error {
	p.Request, p.apiVersion, p.kind, p.selectReader = Request{}, "", "", selectReader
	return p.decoder.ReadJSON(body, func(v decode.Value) error { return reviewTree.Read(p, v) })
}

func (p *parser) parse(body []byte, selectReader func(*Request) *object.Reader) error {
	err := p.decode(body, selectReader)
	if p.Reader != nil && (err != nil || p.Reader != selectReader(&p.Request)) {
		// An unreadable object gets a response of its own, which needs the rest of the review.
		err = p.decode(body, nil)
	}
	switch {
	case len(body) == 0:
		return errors.New("the body is empty")
	case err != nil:
		return fmt.Errorf("the body is not an AdmissionReview: %w", err)
	case p.kind != reviewKind || p.apiVersion != reviewV1 && p.apiVersion != reviewV1beta1:
		return fmt.Errorf("the body must be an AdmissionReview of %s or v1beta1, not kind %s of %s", reviewV1, text.Quote(p.kind), text.Quote(p.apiVersion))
	case p.UID == "" && p.Operation == "":
		return ErrNoRequest
	case len(p.UID) > maxUIDBytes:
		return fmt.Errorf("request.uid is longer than the limit of %d bytes", maxUIDBytes)
	}
	return nil
}
