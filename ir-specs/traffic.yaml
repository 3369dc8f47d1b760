description: >
  Cars and pedestrians on a town's grid of one-way streets. Each street leads to two others, which it names by index.
  Cars slow down where a street is crowded, and pedestrians rest at corners.
params: {blocks: 12, agents: 20000, passes: 200, side: 360}
types:
  Street: {length: i32, limit: i32, ahead: i32, turn: i32}
  Car: {street: i32, position: i32, speed: i32, top_speed: i32}
  Pedestrian: {street: i32, position: i32, rest: u8}
functions: |
  # Streets 2k and 2k + 1 leave crossing k, eastward and southward. The town wraps around.
  def street_from(row, column, southward)
    2 * (row % blocks * blocks + column % blocks) + southward
  end

  class Street
    def exit(choice)
      choice % 3 == 0 ? @turn : @ahead
    end
  end

  class Car
    def move(choice)
      road = streets[@street]
      allowed = max(road.limit - crowd[@street] / 16, 2)
      speed = min(@speed + 2, min(@top_speed, allowed))
      ahead = @position + speed
      return Car.new(@street, ahead, speed, @top_speed) if ahead < road.length
      Car.new(road.exit(choice), ahead - road.length, speed / 2, @top_speed)
    end
  end

  class Pedestrian
    def move(choice)
      road = streets[@street]
      return Pedestrian.new(@street, @position, @rest - 1) if @rest > 0
      return Pedestrian.new(@street, @position + 1, 0) if @position + 1 < road.length
      Pedestrian.new(road.exit(choice), 0, choice % 10)
    end
  end
steps:
  - map: |
      row, column, south = k / 2 / blocks, k / 2 % blocks, k % 2
      row, column = row + south, column + 1 - south
      Street.new(60 + k * 37 % 41, 8 + k % 3 * 6, street_from(row, column, south), street_from(row, column, 1 - south))
    shape: 2 * blocks * blocks
    index: k
    into: streets
  - map: |
      street, position = i * 7919 % size(streets), i * 31 % 60
      i % 4 == 0 ? Pedestrian.new(street, position, 0) : Car.new(street, position, 0, 10 + i % 9)
    shape: agents
    index: i
    into: agent
  - repeat: passes
    counter: pass
    steps:
      - {scatter: 1, at: agent.street, bins: size(streets), where: agent.is_a?(Car), into: crowd}
      - {map: agent.move(i * i / 7 + pass), index: i, into: agent}
  - reduce: agent.speed
    op: mean
    where: agent.is_a?(Car)
    into: mean_speed
  - scatter: 1
    at: |
      k, along = agent.street, 1.0 * agent.position / streets[agent.street].length
      lane = agent.is_a?(Car) ? 0.5 : 0.56
      row, column = k / 2 / blocks + lane + along * (k % 2), k / 2 % blocks + lane + along * (1 - k % 2)
      [i64(row * side / blocks) % side, i64(column * side / blocks) % side]
    bins: [side, side]
    type: i32
    into: picture
outputs: {agent: , mean_speed: , picture: {range: [0, 4]}}
