/* The interface that an engine's copy of Pyrrhic declares. With SCORED, that before July 2024. */
#include <stdbool.h>
#include <stdint.h>

#define TB_MAX_MOVES 256
#define TB_RESULT_CHECKMATE 4u
#define TB_RESULT_STALEMATE 2u
#define TB_RESULT_FAILED 0xFFFFFFFF
#define BOARDS uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t

typedef uint16_t PyrrhicMove;

#ifdef SCORED
#define PYRRHIC_VALUE_PAWN 100
#define PYRRHIC_VALUE_MATE 32000
#define PYRRHIC_VALUE_DRAW 0
#define PYRRHIC_MAX_MATE_PLY 255
struct TbRootMove {
    PyrrhicMove move, pv[256];
    unsigned pvSize;
    int32_t tbScore, tbRank;
};
#else
#define PYRRHIC_FLAG_ENPASS 8
struct TbRootMove {
    PyrrhicMove move;
    int32_t tbRank;
};
#endif

struct TbRootMoves {
    unsigned size;
    struct TbRootMove moves[TB_MAX_MOVES];
};

extern int TB_LARGEST, TB_NUM_WDL, TB_NUM_DTZ, TB_NUM_DTM;

bool tb_init(const char *);
void tb_free(void);
unsigned tb_probe_wdl(BOARDS, unsigned, bool);
unsigned tb_probe_root(BOARDS, unsigned, unsigned, bool, unsigned *);
int tb_probe_root_wdl(BOARDS, unsigned, unsigned, bool, bool, struct TbRootMoves *);
#ifdef SCORED
int tb_probe_root_dtz(BOARDS, unsigned, unsigned, bool, bool, bool, struct TbRootMoves *);
#else
int tb_probe_root_dtz(BOARDS, unsigned, unsigned, bool, bool, struct TbRootMoves *);
#endif
