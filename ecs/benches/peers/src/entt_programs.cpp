// EnTT: `systems_*`. The structs and bodies are those of programs/systems.rs; entt_programs.rs calls this.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <entt/entity/registry.hpp>

struct Place { float x, y; };
struct Pace { float x, y; };
struct Brain { double clock; std::uint32_t seed, ticks; bool is_alert; };
struct Life { std::int32_t points, most; std::uint32_t state; };
struct Damage { std::int32_t attack, defence; };
struct Sprite { std::uint8_t glyph; };

constexpr float DT = 1.0f / 60.0f;
constexpr std::size_t SIDE = 64;
constexpr std::uint32_t SPAWNING = 0, ALIVE = 1, DEAD = 2;

struct Screen { std::uint32_t cells[SIDE * SIDE]; };

// A component can be owned by only one group, so no route has a packed loop for every system.
enum class Route : std::uint32_t { Views, GroupsOfMovers, GroupsOfBodies };

namespace {

constexpr auto walk = [](Place &place, const Pace &pace) {
    place.x += pace.x * DT;
    place.y += pace.y * DT;
};

constexpr auto think = [](Brain &brain) {
    brain.clock += static_cast<double>(DT);
    brain.ticks += 1;
    brain.seed ^= brain.seed << 13;
    brain.seed ^= brain.seed >> 17;
    brain.seed ^= brain.seed << 5;
    brain.is_alert = !brain.is_alert;
};

constexpr auto turn = [](const Place &place, Pace &pace, const Brain &brain) {
    if (brain.ticks % 16 == 0) {
        pace.x = static_cast<float>(brain.seed & 63) - place.x;
        pace.y = static_cast<float>(brain.seed >> 6 & 63) - place.y;
    }
};

constexpr auto hurt = [](Life &life, const Damage &damage) {
    const std::int32_t loss = damage.attack - damage.defence;
    if (life.points > 0 && loss > 0) {
        life.points = std::max(life.points - loss, 0);
    }
};

constexpr auto revive = [](Life &life) {
    if (life.state == DEAD) {
        life.points = life.most;
        life.state = SPAWNING;
    } else {
        life.state = life.points == 0 ? DEAD : ALIVE;
    }
};

constexpr auto dress = [](Sprite &sprite, const Life &life) {
    sprite.glyph = life.state == SPAWNING ? '*' : life.state == DEAD ? '+' : life.points * 4 < life.most ? '!' : '@';
};

void draw(const Place &place, const Sprite &sprite, Screen &screen) {
    const auto x = static_cast<std::size_t>(static_cast<std::int32_t>(place.x));
    const auto y = static_cast<std::size_t>(static_cast<std::int32_t>(place.y));
    if (x < SIDE && y < SIDE) {
        screen.cells[y * SIDE + x] += sprite.glyph;
    }
}

} // namespace

extern "C" {

entt::registry *entt_new() noexcept {
    return new entt::registry;
}

void entt_delete(entt::registry *registry) noexcept {
    delete registry;
}

// `pace`, `brain` and `damage` may be null.
void entt_spawn(entt::registry *registry, const Place *place, const Life *life, const Sprite *sprite,
                const Pace *pace, const Brain *brain, const Damage *damage) noexcept {
    const auto entity = registry->create();
    const auto add = [&]<typename T>(const T *value) {
        if (value) {
            registry->emplace<T>(entity, *value);
        }
    };
    add(place), add(life), add(sprite), add(pace), add(brain), add(damage);
}

void entt_tick(entt::registry *registry, Route route, Screen *screen) noexcept {
    const auto draw_here = [screen](const Place &place, const Sprite &sprite) { draw(place, sprite, *screen); };
    switch (route) {
    case Route::Views:
        registry->view<Place, const Pace>().each(walk);
        registry->view<Brain>().each(think);
        registry->view<const Place, Pace, const Brain>().each(turn);
        registry->view<Life, const Damage>().each(hurt);
        registry->view<Life>().each(revive);
        registry->view<Sprite, const Life>().each(dress);
        registry->view<const Place, const Sprite>().each(draw_here);
        break;
    case Route::GroupsOfMovers: {
        const auto movers = registry->group<Place, Pace, Brain>();
        movers.each([](Place &place, Pace &pace, Brain &) { walk(place, pace); });
        registry->view<Brain>().each(think);
        movers.each(turn);
        registry->group<Damage>(entt::get<Life>).each([](Damage &damage, Life &life) { hurt(life, damage); });
        registry->view<Life>().each(revive);
        registry->group<Sprite, Life>().each(dress);
        registry->view<const Place, const Sprite>().each(draw_here);
        break;
    }
    case Route::GroupsOfBodies: {
        const auto movers = registry->group<Pace, Brain>(entt::get<Place>);
        const auto bodies = registry->group<Place, Life, Sprite>();
        movers.each([](Pace &pace, Brain &, Place &place) { walk(place, pace); });
        registry->view<Brain>().each(think);
        movers.each([](Pace &pace, Brain &brain, Place &place) { turn(place, pace, brain); });
        registry->group<Damage>(entt::get<Life>).each([](Damage &damage, Life &life) { hurt(life, damage); });
        registry->view<Life>().each(revive);
        bodies.each([](Place &, Life &life, Sprite &sprite) { dress(sprite, life); });
        bodies.each([&](Place &place, Life &, Sprite &sprite) { draw_here(place, sprite); });
        break;
    }
    }
}

std::uint64_t entt_sum(entt::registry *registry, std::uint64_t (*body)(const Place *, const Life *, const Sprite *),
                       std::uint64_t (*mover)(const Pace *, const Brain *)) noexcept {
    std::uint64_t sum = 0;
    registry->view<Place, Life, Sprite>().each([&](Place &place, Life &life, Sprite &sprite) {
        sum += body(&place, &life, &sprite);
    });
    registry->view<Pace, Brain>().each([&](Pace &pace, Brain &brain) { sum += mover(&pace, &brain); });
    return sum;
}
}
