#include "go_asm.h"
#include "textflag.h"

// These are the loops of float32_fastmath.go, with the same roundings in the same order. Each takes four lanes at a
// time, and returns the first lane of the first four that are not all ordinary.

// The registers that all the macros use. Y7 and Y8 are their scratch.
#define ABS Y14
#define LEAST Y13
#define MOST Y12
#define MOST_ERR Y11
#define ULP Y10
#define UNUSUAL Y9

// POWER fills a register with a power of two.
#define POWER(exponent, to) \
	MOVQ         $((1023+exponent)<<52), BX \
	VMOVQ        BX, X7                     \
	VPBROADCASTQ X7, to

// BEGIN loads the columns and the constants.
#define BEGIN \
	MOVQ     columns_out(AX), DI \
	MOVQ     columns_x(AX), SI   \
	MOVQ     columns_y(AX), R8   \
	MOVQ     columns_z(AX), R9   \
	MOVQ     columns_err(AX), R10 \
	MOVQ     columns_ex(AX), R11 \
	MOVQ     columns_ey(AX), R12 \
	MOVQ     columns_ez(AX), R13 \
	VPCMPEQD ABS, ABS, ABS       \
	VPSRLQ   $1, ABS, ABS        \
	POWER(-const_regroupedExponent, LEAST)      \
	POWER(const_regroupedExponent, MOST)        \
	POWER(const_regroupedErrExponent, MOST_ERR) \
	POWER(-const_singleFractionBits, ULP)

// OUT_OF_RANGE marks the lanes whose size is out of range, zero or no number.
#define OUT_OF_RANGE(size) \
	VCMPPD $9, LEAST, size, Y7 \
	VCMPPD $6, MOST, size, Y8  \
	VORPD  Y7, Y8, Y7          \
	VORPD  Y7, UNUSUAL, UNUSUAL

// OPERAND loads the nth operand and its size, and marks the lanes where it is out of range or may be whole.
#define OPERAND(n, column, errs, x, y, size) \
	VMOVUPS      (column)(CX*8), x                 \
	VSHUFPS      $0x88, 16(column)(CX*8), x, x     \
	VCVTPS2PD    x, y                              \
	VANDPD       ABS, y, size                      \
	OUT_OF_RANGE(size)                             \
	VROUNDPD     $11, y, Y7                        \
	VCMPPD       $0, y, Y7, Y7                     \
	VBROADCASTSD regrouped_wholeBelow+8*n(AX), Y8  \
	VCMPPD       $14, (errs)(CX*8), Y8, Y8         \
	VANDPD       Y7, Y8, Y7                        \
	VORPD        Y7, UNUSUAL, UNUSUAL

// TOO_WIDE marks the lanes whose bound is not below MOST_ERR.
#define TOO_WIDE(err) \
	VCMPPD $5, MOST_ERR, err, Y7 \
	VORPD  Y7, UNUSUAL, UNUSUAL

// ZERO marks the lanes that are zero.
#define ZERO(y) \
	VXORPD Y7, Y7, Y7    \
	VCMPPD $0, Y7, y, Y7 \
	VORPD  Y7, UNUSUAL, UNUSUAL

// NEXT stores four f32 numbers and their bounds, and goes on, unless some lane is marked.
#define NEXT(x, err) \
	VTESTPD   UNUSUAL, UNUSUAL \
	JNZ       done             \
	VPMOVZXDQ x, Y7            \
	VMOVDQU   Y7, (DI)(CX*8)   \
	VMOVUPD   err, (R10)(CX*8) \
	ADDQ      $4, CX           \
	CMPQ      CX, DX           \
	JLT       loop

// func regroupedSumAVX2(c *regrouped, first, end int) int
TEXT ·regroupedSumAVX2(SB), NOSPLIT, $0-32
	MOVQ c+0(FP), AX
	MOVQ first+8(FP), CX
	MOVQ end+16(FP), DX
	BEGIN
	VBROADCASTSD regrouped_sign(AX), Y6

loop:
	VXORPD UNUSUAL, UNUSUAL, UNUSUAL
	OPERAND(0, SI, R11, X0, Y0, Y2)
	OPERAND(1, R8, R12, X1, Y1, Y3)
	VFMADD231PD Y6, Y1, Y0 // t
	ZERO(Y0)
	VMOVUPD (R11)(CX*8), Y4
	VADDPD  (R12)(CX*8), Y4, Y4 // e
	TOO_WIDE(Y4)

	// e + ulp·(|x| + |y| + |t| + 2e)
	VADDPD     Y2, Y3, Y2
	VANDPD     ABS, Y0, Y3
	VADDPD     Y2, Y3, Y2
	VADDPD     Y4, Y4, Y3
	VADDPD     Y2, Y3, Y2
	VMULPD     ULP, Y2, Y2
	VADDPD     Y4, Y2, Y4
	VCVTPD2PSY Y0, X0
	NEXT(X0, Y4)

done:
	MOVQ CX, ret+24(FP)
	VZEROUPPER
	RET

// func regroupedProductAVX2(c *regrouped, first, end int) int
TEXT ·regroupedProductAVX2(SB), NOSPLIT, $0-32
	MOVQ c+0(FP), AX
	MOVQ first+8(FP), CX
	MOVQ end+16(FP), DX
	BEGIN
	MOVBQZX regrouped_adds(AX), BX

loop:
	VXORPD UNUSUAL, UNUSUAL, UNUSUAL
	OPERAND(0, SI, R11, X0, Y0, Y2)
	OPERAND(1, R8, R12, X1, Y1, Y3)
	VMOVUPD (R12)(CX*8), Y5
	VADDPD  (R11)(CX*8), Y5, Y4
	TOO_WIDE(Y4)

	// e = |x|·ey + (|y| + ey)·ex
	VMULPD Y2, Y5, Y2
	VADDPD Y3, Y5, Y3
	VMULPD (R11)(CX*8), Y3, Y3
	VADDPD Y2, Y3, Y4

	// e += 2·ulp·(|p| + e)
	VMULPD Y0, Y1, Y5  // p
	VANDPD ABS, Y5, Y6
	OUT_OF_RANGE(Y6)
	VADDPD Y6, Y4, Y2
	VADDPD ULP, ULP, Y3
	VMULPD Y3, Y2, Y2
	VADDPD Y2, Y4, Y4
	TESTQ  BX, BX
	JNZ    add
	VCVTPD2PSY Y5, X2
	JMP    store

add:
	// e += ez + ulp·(|p| + |z| + |p + z| + 2(e + ez))
	OPERAND(2, R9, R13, X2, Y2, Y3)
	VADDPD  Y5, Y2, Y5
	ZERO(Y5)
	VANDPD  ABS, Y5, Y5
	VADDPD  Y6, Y3, Y3
	VADDPD  Y5, Y3, Y3
	VMOVUPD (R13)(CX*8), Y6
	TOO_WIDE(Y6)
	VADDPD  Y6, Y4, Y5
	VADDPD  Y5, Y5, Y5
	VADDPD  Y5, Y3, Y3
	VMULPD  ULP, Y3, Y3
	VADDPD  Y6, Y3, Y3
	VADDPD  Y3, Y4, Y4

	VCVTPD2PSY  Y0, X0
	VCVTPD2PSY  Y1, X1
	VCVTPD2PSY  Y2, X2
	VFMADD231PS X0, X1, X2

store:
	NEXT(X2, Y4)

done:
	MOVQ CX, ret+24(FP)
	VZEROUPPER
	RET
