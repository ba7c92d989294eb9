// Package plan sizes a stream, a worker pool or a mail spool from assumptions or
// measurements, with the formulas of the live model. It also compares a live
// queue with a saved plan. It reads no file and no clock.
package plan
