// Package series has the polynomials that the kernels of every processor evaluate, lowest coefficient first.
package series

// Exp2 is 2ᶠ, interpolated at the Chebyshev nodes of [-½, ½].
var Exp2 = []float32{1, 0.693121045, 0.24022349, 0.0559219758, 0.00966636852}

// Reach is the u by which Bump has died out.
const Reach = 4.25

// Bump is u·Φ(-u), interpolated at the Chebyshev nodes of [0, Reach].
var Bump = []float32{
	5.23771515e-05, 0.497554553, -0.380717666, -0.0504355445, 0.132402871,
	-0.04247969, 0.000278817585, 0.00239670947, -0.000478359514, 3.0034388e-05,
}
