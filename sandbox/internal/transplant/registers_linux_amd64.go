package transplant

// rewound returns the registers for making a call by the instruction that has just run.
func rewound(r registers, number uint64) registers {
	r.Rip, r.Rax = r.Rip-2, number
	return r
}

func setArguments(r *registers, a [6]uint64) {
	r.Rdi, r.Rsi, r.Rdx, r.R10, r.R8, r.R9 = a[0], a[1], a[2], a[3], a[4], a[5]
}
