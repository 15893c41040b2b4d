package main

import (
	"strconv"
	"strings"
)

// Go's assembler lacks most of NEON's arithmetic, so all of it is written as
// words. Names and operands are Arm's, with the destination first. A last B or
// H marks a form for bytes or for 16-bit lanes.
var (
	wipe  = instruction(0x6f00e400, "movi vD.2d, #0")
	eor   = instruction(0x6e201c00, "eor vD.16b, vN.16b, vM.16b")
	and   = instruction(0x4e201c00, "and vD.16b, vN.16b, vM.16b")
	cnt   = instruction(0x4e205800, "cnt vD.16b, vN.16b")
	dup   = byLane(0x4e040400, 19, 20, "dup vD.4s, vN.s[L]")
	uzp1  = instruction(0x4e801800, "uzp1 vD.4s, vN.4s, vM.4s")
	uzp2  = instruction(0x4e805800, "uzp2 vD.4s, vN.4s, vM.4s")
	uzp1H = instruction(0x4e401800, "uzp1 vD.8h, vN.8h, vM.8h")
	uzp1B = instruction(0x4e001800, "uzp1 vD.16b, vN.16b, vM.16b")
	add   = instruction(0x4ea08400, "add vD.4s, vN.4s, vM.4s")
	addp  = instruction(0x4ea0bc00, "addp vD.4s, vN.4s, vM.4s")
	addpH = instruction(0x4e60bc00, "addp vD.8h, vN.8h, vM.8h")
	addpB = instruction(0x4e20bc00, "addp vD.16b, vN.16b, vM.16b")
	shl23 = instruction(0x4f375400, "shl vD.4s, vN.4s, #23")

	sxtlB   = instruction(0x0f08a400, "sshll vD.8h, vN.8b, #0")
	sxtl2B  = instruction(0x4f08a400, "sshll2 vD.8h, vN.16b, #0")
	sxtlH   = instruction(0x0f10a400, "sshll vD.4s, vN.4h, #0")
	sxtl2H  = instruction(0x4f10a400, "sshll2 vD.4s, vN.8h, #0")
	uadalpB = instruction(0x6e206800, "uadalp vD.8h, vN.16b")
	uaddlpH = instruction(0x6e602800, "uaddlp vD.4s, vN.8h")
	smull   = instruction(0x0e20c000, "smull vD.8h, vN.8b, vM.8b")
	smull2  = instruction(0x4e20c000, "smull2 vD.8h, vN.16b, vM.16b")
	smlal   = instruction(0x0e208000, "smlal vD.8h, vN.8b, vM.8b")
	smlal2  = instruction(0x4e208000, "smlal2 vD.8h, vN.16b, vM.16b")
	sadalp  = instruction(0x4e606800, "sadalp vD.4s, vN.8h")

	sdot     = instruction(0x4e809400, "sdot vD.4s, vN.16b, vM.16b")
	sdotLane = byLane(0x4f80e000, 21, 11, "sdot vD.4s, vN.16b, vM.4b[L]")

	scvtf    = instruction(0x4e21d800, "scvtf vD.4s, vN.4s")
	fcvtns   = instruction(0x4e21a800, "fcvtns vD.4s, vN.4s")
	fabs     = instruction(0x4ea0f800, "fabs vD.4s, vN.4s")
	fsqrt    = instruction(0x6ea1f800, "fsqrt vD.4s, vN.4s")
	fadd     = instruction(0x4e20d400, "fadd vD.4s, vN.4s, vM.4s")
	faddp    = instruction(0x6e20d400, "faddp vD.4s, vN.4s, vM.4s")
	fsub     = instruction(0x4ea0d400, "fsub vD.4s, vN.4s, vM.4s")
	fmul     = instruction(0x6e20dc00, "fmul vD.4s, vN.4s, vM.4s")
	fdiv     = instruction(0x6e20fc00, "fdiv vD.4s, vN.4s, vM.4s")
	fmax     = instruction(0x4e20f400, "fmax vD.4s, vN.4s, vM.4s")
	fmaxp    = instruction(0x6e20f400, "fmaxp vD.4s, vN.4s, vM.4s")
	fmin     = instruction(0x4ea0f400, "fmin vD.4s, vN.4s, vM.4s")
	fcmgt    = instruction(0x6ea0e400, "fcmgt vD.4s, vN.4s, vM.4s")
	fmla     = instruction(0x4e20cc00, "fmla vD.4s, vN.4s, vM.4s")
	fmlaLane = byLane(0x4f801000, 21, 11, "fmla vD.4s, vN.4s, vM.s[L]")
)

// An operation emits one instruction for the registers D, N and M of its syntax.
type operation func(operands ...vector)

// instruction takes the word in which all registers are 0. The comment that it
// emits is what a disassembler makes of the finished word.
func instruction(opcode uint32, syntax string) operation {
	return func(operands ...vector) {
		word, comment := opcode, syntax
		for i, v := range operands {
			word |= uint32(v) << []int{0, 5, 16}[i]
			comment = strings.Replace(comment, "DNM"[i:i+1], strconv.Itoa(int(v)), 1)
		}
		emit("WORD $0x%08x // %s", word, comment)
	}
}

// byLane returns an operation for each lane L, whose two bits go to low and high.
func byLane(opcode uint32, low, high int, syntax string) (ops [lanes]operation) {
	for l := range ops {
		ops[l] = instruction(opcode|uint32(l&1<<low|l>>1<<high), strings.Replace(syntax, "L", strconv.Itoa(l), 1))
	}
	return ops
}
