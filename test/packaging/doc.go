// Package packaging tests kubevet as its users get it: as a release of the checkout's tracked files, fetched into an
// empty module. It needs Go and git. Go's test cache cannot see those files change, so run it with:
//
//	go test -count=1 ./packaging
package packaging
