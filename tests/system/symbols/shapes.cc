// C++ names, a log format that stays in the ELF file, and a call that an exception ends.
#include <tbuf/tbuf.h>

namespace shapes
{
struct square {
	int area(int side) const;
};

int square::area(int side) const
{
	if (side < 0)
		throw side;
	return side * side;
}
} // namespace shapes

int main()
{
	TB_LOG("area %d of a %s", shapes::square().area(3), "square");
	try {
		return shapes::square().area(-1);
	} catch (int) {
		return 0;
	}
}
