//go:build !unix

package main

func runProcess() int { return workAlone() }
