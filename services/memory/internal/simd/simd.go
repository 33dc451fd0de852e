// Package simd holds the loops that embedding and searching by meaning spend their time in. They are plain C,
// which the compiler turns into vector instructions; a build without cgo uses the Go versions, about ten times slower.
package simd

// Tile is what the row counts given to Products must be a multiple of.
const Tile = 4
