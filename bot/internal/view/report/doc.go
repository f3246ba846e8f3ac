// Package report draws the answers to reads: listings, one object, diagnoses, logs and help. It is pure.
package report
