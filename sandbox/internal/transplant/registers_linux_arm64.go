package transplant

// rewound returns the registers for making a call by the instruction that has just run.
func rewound(r registers, number uint64) registers {
	r.Pc, r.Regs[8] = r.Pc-4, number
	return r
}

func setArguments(r *registers, a [6]uint64) { copy(r.Regs[:], a[:]) }
