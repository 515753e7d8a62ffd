//! Goes through a module, and gives each byte a kind. One walk serves both to sort and to unsort.

#[derive(Clone, Copy)]
enum Kind {
    /// Whatever is not an instruction.
    Rest,
    /// A function's size and locals.
    Head,
    Opcode,
    LocalRead,
    LocalWritten,
    Offset,
    Callee,
    Constant,
    Label,
    LongConstant,
}

/// Where the next byte of each kind is among the sorted ones.
pub type Places = [usize; Kind::LongConstant as usize + 1];

const CODE_SECTION: u8 = 10;
const I32_ADD: u8 = 0x6a;

struct Walk<'a> {
    module: &'a mut [u8],
    sorted: &'a mut [u8],
    places: &'a mut Places,
    /// Whether bytes go from `module` to `sorted`, or the other way.
    sorts: bool,
    at: usize,
    /// The end of the function under way, or else of the module.
    end: usize,
}

/// Copies each byte from its place in `sorted` to `module`, or the other way if `sorts`.
#[inline(never)]
pub fn walk(module: &mut [u8], sorted: &mut [u8], places: &mut Places, sorts: bool) {
    let len = module.len();
    let mut walk = Walk { module, sorted, places, sorts, at: 0, end: len };
    // After its header, a module is a list of sections, each with an id and a size.
    walk.bytes(Kind::Rest, 8);
    while walk.at < len {
        let (id, size) = (walk.byte(Kind::Rest), walk.number(Kind::Rest));
        if id == CODE_SECTION {
            for _ in 0..walk.number(Kind::Rest) {
                walk.function();
                walk.end = len;
            }
        } else {
            walk.bytes(Kind::Rest, size);
        }
    }
}

impl Walk<'_> {
    /// Copies the next byte, and gives it. At the end it gives 0.
    #[inline(never)]
    fn byte(&mut self, kind: Kind) -> u8 {
        if self.at == self.end {
            return 0;
        }
        let place = &mut self.places[kind as usize];
        let (own, sorted) = (&mut self.module[self.at], &mut self.sorted[*place]);
        let byte = if self.sorts { *own } else { *sorted };
        (*own, *sorted) = (byte, byte);
        *place += 1;
        self.at += 1;
        byte
    }

    #[inline(never)]
    fn bytes(&mut self, kind: Kind, count: usize) {
        for _ in 0..count.min(self.end - self.at) {
            self.byte(kind);
        }
    }

    /// A number in LEB128.
    #[inline(never)]
    fn number(&mut self, kind: Kind) -> usize {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = self.byte(kind);
            value |= usize::from(byte & 127).wrapping_shl(shift);
            shift += 7;
            if byte < 128 {
                return value;
            }
        }
    }

    #[inline(never)]
    fn function(&mut self) {
        self.end = self.number(Kind::Head) + self.at;
        for _ in 0..2 * self.number(Kind::Head) {
            self.number(Kind::Head);
        }
        while self.at < self.end {
            self.instruction();
        }
    }

    /// The operands of rare instructions are taken for opcodes, which only costs a little compression.
    #[inline(always)]
    fn instruction(&mut self) {
        let last_operand = match self.byte(Kind::Opcode) {
            0x20 => Kind::LocalRead,
            0x21 | 0x22 => Kind::LocalWritten,
            // What is added to an address is an offset too.
            0x41 if self.after_number() == Some(&I32_ADD) => Kind::Offset,
            0x41 => Kind::Constant,
            0x42 => Kind::LongConstant,
            0x28..=0x3e => {
                // The opcode predicts the alignment.
                self.byte(Kind::Opcode);
                Kind::Offset
            }
            0x0c | 0x0d => Kind::Label,
            0x0e => {
                let count = self.number(Kind::Label);
                self.bytes(Kind::Label, count);
                Kind::Label
            }
            0x10 => Kind::Callee,
            0x02..=0x04 | 0x11 | 0x23 | 0x24 | 0xfc | 0xfd => Kind::Opcode,
            _ => return,
        };
        self.number(last_operand);
    }

    /// The opcode after the number that comes next.
    fn after_number(&self) -> Option<&u8> {
        match self.sorts {
            true => self.module[self.at..self.end].iter().skip_while(|byte| **byte >= 128).nth(1),
            false => self.sorted.get(self.places[Kind::Opcode as usize]),
        }
    }
}
