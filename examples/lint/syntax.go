package main

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"

	"github.com/kubevet/kubevet/internal/text"
)

var (
	linePrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	// yaml/v3 counts lines from 0 for these problems, and from 1 for the rest.
	grammarProblem = regexp.MustCompile(`^did not find expected (key|node|<|'-'|',')`)
	// It gives no line for these.
	encodingProblem = regexp.MustCompile(`^control characters|UTF-8|UTF-16|^invalid Unicode character$`)
	// echoedValue matches the parts of conversion errors that print a value of the document.
	echoedValue = regexp.MustCompile("(?s) `.*`|, key: .*|: (map\\[|\\[\\])interface.*")
)

// newSyntaxError adds the line number and a hint to an error of the YAML parser.
func (s section) newSyntaxError(err error) document {
	line, problem := splitLineNumber(err)
	if encodingProblem.MatchString(problem) {
		line = countLines(s.text[:max(bytes.IndexFunc(s.text, isNotText), 0)]) + 1
		problem += "; the file must be plain text in UTF-8, or in UTF-16 with a byte order mark"
	} else {
		line = s.findErrorLine(line, problem)
		problem += text.SyntaxHint(s.text, line)
	}
	return document{line: s.line + line - 1, err: errors.New("invalid YAML: " + problem)}
}

// newConversionError removes values from an error of the YAML to JSON conversion, because a value may be a secret.
func newConversionError(err error) error {
	_, problem := splitLineNumber(err)
	return errors.New("invalid YAML: " + strings.Replace(echoedValue.ReplaceAllString(problem, ""), "%!s(<nil>)", "null", 1))
}

func splitLineNumber(err error) (line int, problem string) {
	match := linePrefix.FindStringSubmatch(err.Error())
	if match == nil {
		return 0, err.Error()
	}
	line, _ = strconv.Atoi(match[1])
	return line, err.Error()[len(match[0]):]
}

func isNotText(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r)
}

// findErrorLine returns the 1-based line of problem in the section. For bad indentation yaml/v3 reports the first
// line of the block, and yaml/v2 the exact line.
func (s section) findErrorLine(line int, problem string) int {
	isGrammar := grammarProblem.MatchString(problem)
	if isGrammar || strings.Contains(problem, "tab character") {
		if err := yamlv2.Unmarshal(s.text, new(struct{})); err != nil {
			if exact, same := splitLineNumber(err); same == problem {
				line = exact
			}
		}
	}
	if isGrammar {
		line++
	}
	return min(max(line, 1), countLines(bytes.TrimSuffix(s.text, []byte("\n")))+1)
}
